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

# In the source directory the reader shortens paths, and must still see each function once.
sed -n '7,10p' sample.c >inner.h
sed -i '7,10s/.*//; 7s/^/#include "inner.h"/' sample.c
"${cc[@]}" -O2 -g sample.c -o two-files
addresses two-files hidden >candidates
inner=$(paste candidates <(lookup two-files <candidates) |
    awk '/inner\.h/ && !found++ { print $1 }')
synthesize two-files.prof "$PWD/two-files" second <<<"0 0 5000000 $inner"
prof-sample export -o two-files.callgrind two-files.prof
callgrind_annotate --inclusive=yes --threshold=100 --auto=no two-files.callgrind >listed
expect_equal "functions in the source directory" \
    "$(grep -Eo '[^ ]+\.[ch]:[a-z]+' listed | sort | xargs)" \
    "inner.h:inner sample.c:hidden sample.c:middle"
cp "$HERE/sample.c" .

prof-sample export -f callgrind hostile.prof >hostile.out
expect_plain_text hostile.out
read_back hostile.out
expect_match shown '^100000000 10 PROGRAM TOTALS'
expect_line shown "sample.c:$SHOWN"

prof-sample export -f callgrind fractions.folded >fractions.out
expect_line fractions.out '(millionths)'
expect_line fractions.out 'totals: 1750000'
