#!/bin/bash
# shellcheck source=tests/report/export/lib.sh
. "$SOURCE_DIR/tests/report/export/lib.sh"
need callgrind_annotate

# Without our own totals, so that the reader adds the costs up.
read_back() {
    grep -v '^totals:' "$1" >costs
    (cd / && callgrind_annotate --show-percs=no --threshold=100 "${@:2}" "$SCRATCH/costs") \
        2>complaints | tr -d , | tr -s ' ' >shown
    expect_equal "callgrind_annotate's complaints" "$(cat complaints)" ""
}

prof-sample export -o callgrind.out
expect_line callgrind.out 'totals: 100000000 10'
read_back callgrind.out
expect_match shown '^100000000 10 PROGRAM TOTALS'
expect_match shown '^ ?60000000 7 .*sample.c:inner'
expect_match shown '^ ?35000000 0 .*sample.c:hidden'
expect_match shown '^ ?60000000 7 cell \*= 7;'
read_back callgrind.out --inclusive=yes
expect_match shown '^ ?95000000 7 .*sample.c:hidden'
expect_match shown '^100000000 10 .*sample.c:main'

prof-sample export -f callgrind hostile.prof >hostile.out
expect_plain_text hostile.out
read_back hostile.out
expect_match shown '^100000000 10 PROGRAM TOTALS'
expect_line shown "sample.c:$SHOWN"

prof-sample export -f callgrind fractions.folded >fractions.out
expect_line fractions.out '(millionths)'
expect_line fractions.out 'totals: 1750000'
