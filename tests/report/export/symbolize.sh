#!/bin/bash
# shellcheck source=tests/report/export/lib.sh
. "$SOURCE_DIR/tests/report/export/lib.sh"

fold() {
    prof-sample fold -e cpu-time "$1"
}

strip app -o bare
objcopy --only-keep-debug app app.debug
record_known bare.prof bare
expect_equal "stripped" "$(folded_count <(fold bare.prof) '^app(;bare\+0x[0-9a-f]+)+$')" 100
cp bare.prof before

build_sample other -Wl,--build-id=0x0123456789abcdef
expect_status 125 prof-sample symbolize -d other bare.prof
expect_line stderr 'build id mismatch: other has 0123456789abcdef'
expect_status 125 prof-sample symbolize -d sample.c bare.prof
expect_line stderr 'not an ELF file'
expect_status 125 prof-sample symbolize -d absent bare.prof
cmp bare.prof before

# The binary is rebuilt: it is refused, while the right debug file serves without it.
cp other bare
expect_status 125 prof-sample symbolize bare.prof
expect_line stderr 'is not the file that ran'
expect_equal "after a refusal" "$(fold bare.prof)" "$(fold before)"
expect_status 0 prof-sample symbolize --debug-path app.debug bare.prof
expect_line stderr 'better names for 3 of 3'
expect_equal "named again" "$(fold bare.prof)" "$(fold prof-sample.prof)"

mkdir job
cp before job/one.prof
expect_status 0 prof-sample symbolize -d . job
expect_equal "a directory" "$(fold job)" "$(fold prof-sample.prof)"

strip app
expect_status 0 prof-sample symbolize
expect_equal "names are never lost" "$(fold prof-sample.prof)" "$(fold bare.prof)"
