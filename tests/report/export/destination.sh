#!/bin/bash
# shellcheck source=tests/report/export/lib.sh
. "$SOURCE_DIR/tests/report/export/lib.sh"

expect_status 125 prof-sample export -o out.txt
expect_line stderr 'choose a --format'
expect_status 125 prof-sample export --format svg
expect_line stderr 'pprof, speedscope or callgrind'

cp hostile.prof before
expect_status 125 prof-sample export -f pprof -o hostile.prof
cmp hostile.prof before
expect_status 125 prof-sample export -f pprof -o fractions.folded fractions.folded
expect_line fractions.folded 'a 0.25'

expect_status 125 prof-sample export -f pprof -o missing/out
expect_line stderr 'No such file'
expect_status 125 prof-sample export -f callgrind -o /dev/full
expect_line stderr 'No space left'

# A write that fails leaves the earlier file, and nothing else.
mkdir kept
echo earlier >kept/out.json
! (trap '' XFSZ && ulimit -f 0 && prof-sample export -o kept/out.json 2>/dev/null) ||
    fail "a failed write went unreported"
expect_equal "after a failed write" "$(cat kept/*)" earlier
ln -s kept/out.json link.json
prof-sample export -o link.json
expect_line kept/out.json speedscope
