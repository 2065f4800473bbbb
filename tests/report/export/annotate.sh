#!/bin/bash
# shellcheck source=tests/report/export/lib.sh
. "$SOURCE_DIR/tests/report/export/lib.sh"

annotate() {
    expect_status 0 prof-sample annotate -e cpu-time "$@"
    tr -s ' ' <stdout >shown
}

annotate hidden -C 1
expect_equal warnings "$(cat stderr)" ""
expect_equal listing "$(cat shown)" "\
hidden (app): 95.00% of cpu-time (95.0 ms), 35.00% in itself

 Total Self Line $PWD/sample.c
 18 static __attribute__((noinline)) void hidden(void)
 19 {
 60.00% 20 middle();
 35.00% 35.00% 21 cell ^= 5;
 22 }"
annotate INN
expect_line shown ' 60.00% 60.00% 9 cell *= 7;'
annotate 'inner|main'
expect_equal "heaviest first" "$(grep -o '^[a-z]*' shown | paste -sd ' ')" "main inner"
annotate hidden --thread second --json
expect_line shown '"line": 21'
expect_line shown '"total": 0.015'
expect_status 0 prof-sample annotate main -e page-faults
expect_match stdout '100.00% +30.00% +27 '

expect_status 125 prof-sample annotate absent
expect_line stderr "no sampled function matches 'absent'"
expect_status 125 prof-sample annotate b fractions.folded
expect_line stderr 'no source lines for b'

annotate "$HOSTILE" hostile.prof
expect_plain_text stdout
expect_line stdout "$SHOWN (hostile)"

mkdir moved
sed $'1s/^/\xef\xbb\xbf/; s/^    /\t/; 9s|$| // \e[2J\xff|; s/$/\r/' sample.c >moved/sample.c
touch -d '1 minute' moved/sample.c
rm sample.c
annotate inner
expect_line stderr '--source-dir'
expect_line shown ' 60.00% 60.00% 9'
mkfifo sample.c
annotate inner
annotate inner --source-dir moved
expect_line stderr 'modified after'
expect_plain_text stdout
expect_match shown '^ 60.00% 60.00% 9 cell \*= 7; // \\x1b\[2J\\xff$'
