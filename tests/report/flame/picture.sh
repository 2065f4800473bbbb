#!/bin/bash
# The SVG's geometry and text, and what flame does with bad input.
# shellcheck source=tests/report/flame/lib.sh
. "$SOURCE_DIR/tests/report/flame/lib.sh"
need python3

# frames SVG: each frame's class, title and width in percent, as an XML parser reads them.
frames() {
    python3 -c '
import sys, xml.etree.ElementTree as tree
for group in tree.parse(sys.argv[1]).iterfind("{*}g"):
    width = float(group.find("{*}rect").get("width")) / 11.8
    print(group.get("class", "-"), group.find("{*}title").text, f"{width:.0f}")' "$1"
}

known prof-sample.prof libnames.so second
expect_status 0 prof-sample flame -o known.SVG --title 'a <title>'
expect_match stderr 'showing cpu-time'
expect_match known.SVG '>a &lt;title&gt;<'
diff <(frames known.SVG) - <<END
- all (1.00 s, 100.00%) 100
- app (1.00 s, 100.00%) 100
- start (1.00 s, 100.00%) 100
- parse (200 ms, 20.00%) 20
- report (200 ms, 20.00%) 20
- dot (150 ms, 15.00%) 15
- solve (600 ms, 60.00%) 60
- dot (300 ms, 30.00%) 30
- solve (200 ms, 20.00%) 20
- dot (200 ms, 20.00%) 20
END
prof-sample flame -o wide.svg -e cpu-time --min-percent 25
expect_equal "wide frames" "$(frames wide.svg | wc -l)" 5
prof-sample flame -o faults.svg -e page-faults --thread first
expect_match <(frames faults.svg) '^- parse \(30, 100.00%\) 100'

printf 'app;old 1000\napp;solve 3000\n' >before.folded
printf 'app;new 1000\napp;solve 3000\n' >after.folded
prof-sample diff -o diff.svg before.folded after.folded >/dev/null
diff <(frames diff.svg | tail -3) - <<END
- new (0 to 1000, new) 12
gone old (1000 to 0, gone) 12
- solve (3000 to 3000, +0.0%, within noise) 75
END

known hostile.prof libhostile.so "$HOSTILE"
cp hostile.prof $'<\e\xff.prof'
prof-sample flame -o hostile.svg --regions --threads --title "$HOSTILE" -e cpu-time hostile.prof
prof-sample diff -o hostile-diff.svg prof-sample.prof $'<\e\xff.prof' >/dev/null
for picture in hostile.svg hostile-diff.svg; do
    frames $picture | grep -F "${SHOWN%$'\xef\xbf\xbf'}\\uffff (" || fail "the name is not whole in $picture"
done

expect_status 0 prof-sample flame
expect_match stderr 'wrote flame.html'
prof-sample flame -o - --ignore parse >ignored.html
! grep -o '"names":[^]]*' ignored.html | grep parse || fail "an ignored function is in the page"

expect_status 125 prof-sample flame -o flame.png
expect_match stderr 'End the name in .html'
expect_status 125 prof-sample flame -o absent/flame.html
expect_match stderr 'cannot write absent/flame.html'
cp prof-sample.prof recording.html
expect_status 125 prof-sample flame -o recording.html
cmp prof-sample.prof recording.html
cp flame.html earlier.html
expect_status 125 prof-sample flame --time 50-60
cmp flame.html earlier.html
