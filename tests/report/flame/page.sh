#!/bin/bash
# Makes the pages that page.js then uses in a browser.
# shellcheck source=tests/report/flame/lib.sh
. "$SOURCE_DIR/tests/report/flame/lib.sh"
need node "${CHROMIUM:-chromium}"

known known.prof libnames.so second
prof-sample flame -o known.html known.prof
prof-sample flame -o known.svg known.prof

known hostile.prof libhostile.so "$HOSTILE"
prof-sample flame -o hostile.html hostile.prof
prof-sample flame -o hostile.svg hostile.prof
prof-sample diff -o hostile-diff.html known.prof hostile.prof >/dev/null

mkdir job
for rank in 0 1 2 3; do
    printf '%s\n' "$((100 * (rank + 1))) 0 0 - start;solve" "$((rank == 2 ? 0 : 40)) 0 1 - start;parse" |
        compose "job/$rank.prof" libnames.so second "$rank"
done
prof-sample flame -o job.html job

printf '%s\n' 'app;old 1000' 'app;solve 1000' 'app;parse 2000' 'app;dot 2000' 'app;lock 2000' >before.folded
printf '%s\n' 'app;new 500' 'app;solve 2000' 'app;parse 2020' 'app;dot 1980' 'app;lock 2000' >after.folded
prof-sample diff -o diff.html before.folded after.folded >/dev/null

python3 "$SOURCE_DIR/tests/report/flame/stacks.py" 400 >random.folded
prof-sample flame -o random.html random.folded
printf 'f%d;' {1..9000} | sed 's/;$/ 1\n/' | prof-sample flame -o deep.html -

node "$SOURCE_DIR/tests/report/flame/page.js"
