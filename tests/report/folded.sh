#!/bin/bash
# Other tools' folded files, as people save them.
# shellcheck source=tests/report/lib.sh
source "$SOURCE_DIR/tests/report/lib.sh"

expected='main;a b(int, char) 5,main;é 3'
clean='main;a b(int, char) 2\nmain;é 3\nmain;a b(int, char) 3\n'
for text in "$clean" "${clean//\\n/\\r\\n}" "${clean//\\n/\\r}" "\xef\xbb\xbf$clean" "${clean%??}" \
    "\n${clean//\\n/ \\n\\n}" "# a comment 1\n$clean" "${clean// 3/\\t3}" "${clean//;/ ; }" \
    "${clean// 3/   3.0}" "${clean}main;never 0\n"; do
    printf %b "$text" >stacks
    expect_fold "$expected" stacks
done
printf %b "$clean" | iconv -t UTF-16 >stacks
expect_fold "$expected" stacks
expect_fold "$expected" - <stacks
printf %b "$clean" | expect_fold "$expected"

printf 'a;b 0.25\na;c 1.5e3\n' >fractions
printf 'a;b 2\n' >whole
expect_fold 'a;b 2.25,a;c 1500' whole fractions
expect_fold 'a;b 2.25,a;c 1500' fractions whole
expect_json 1500.25 '.events[0].total' fractions
printf 'a;ab 1\na;a 1\na;a;b 1\na 1\n' >prefixes
expect_fold 'a 1,a;a 1,a;a;b 1,a;ab 1' prefixes

for bad in 'main;f' 'main;f 1,5' 'main;f -3' 'main;f nan' 'main;f 0x10' 'main;f 1e999' '12'; do
    printf 'main 1\r\n\r\n%s\r\n' "$bad" >stacks
    expect_refusal "stacks, line 3: .*'$bad'" report stacks
done
printf 'a 1e19\n' >stacks
expect_refusal 'add up to more' fold stacks
: >stacks
expect_refusal 'is empty' fold stacks
expect_refusal 'neither a prof-sample recording nor folded' fold "$(type -P jq)"
expect_refusal 'have no threads' fold whole --thread 1

# Two counts are a differential file, which must not be read as a function called "f 10".
printf 'main;f 10 12\nmain;g 3 4\n' >stacks
expect_refusal 'two counts' fold stacks

{
    seq -s ';' 30000 | tr -d '\n'
    echo ' 4'
} >deep
prof-sample fold deep >folded
expect_match folded ';9999;\[too deep\] 4$'
expect_json 10000 '.tree | length' --top-down deep
expect_json 10000 '.tree | length' --bottom-up deep

# What fold writes reads back the same.
describe known.prof <"$SOURCE_DIR/tests/format/known.json"
prof-sample fold -e cpu-time known.prof >folded
prof-sample fold folded | cmp - folded

gzip <folded >folded.gz
expect_refusal zcat report folded.gz
printf 'PERFILE2\0' >perf.data
expect_refusal 'perf script' report perf.data
