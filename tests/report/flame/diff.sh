#!/bin/bash
# diff on known changes: matching, verdicts, the gate, and bad input.
# shellcheck source=tests/report/flame/lib.sh
. "$SOURCE_DIR/tests/report/flame/lib.sh"
need jq

# run RECORDING SOLVE PARSE DOT REPORT [LIBRARY [RANK]]: milliseconds in each function.
run() {
    printf '%s\n' "$2 0 0 - start;solve" "$3 0 0 - start;parse" "$4 0 0 - start;dot" \
        "$5 0 1 - start;report" | compose "$1" "${6:-libnames.so}" second "${@:7}"
}

# real ARGUMENT...: the functions whose own time really changed, and how.
real() {
    prof-sample diff --json "$@" 2>/dev/null |
        jq -r '[.functions[] | select(.self.significant) | "\(.name) \(.self.verdict)"] | sort | join(", ")'
}

run base.prof 1000 1500 1250 1250
expect_equal "the same run" "$(real base.prof base.prof)" ""

# A rebuild moves every function, and may rename the file.
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
tac names.c | $CC -x c -O2 -shared -fPIC -o librebuilt.so -
run grown.prof 1333 1500 1250 1250 librebuilt.so
expect_equal "20% to 25%" "$(real base.prof grown.prof)" "solve grew"
expect_status 0 prof-sample diff base.prof grown.prof
expect_match stdout '^grew +1\.00 s +1\.33 s +\+333 ms +\+33\.3% +20\.0% +25\.0% +solve +librebuilt\.so$'
expect_match stdout '^noise +1\.50 s +1\.50 s +0 s .* parse'
expect_equal JSON "$(prof-sample diff --json -n 1 base.prof grown.prof | jq -c '[.event, .significant,
    .whole.after, (.functions[] | .name, .self.change, .self.before_percent)]')" \
    '["cpu-time",true,5.333,"solve",0.333,20]'
expect_equal "with a filter" "$(real --ignore solve base.prof grown.prof)" ""

run slower.prof 1120 1680 1400 1400
expect_equal "a slower machine" "$(real base.prof slower.prof)" ""
run both.prof 1130 1275 1062 1062
expect_equal "20% to 25% on a faster one" "$(real base.prof both.prof)" "solve grew"
run double.prof 2000 3000 2500 2500
expect_equal "twice as slow" "$(real base.prof double.prof)" "dot grew, parse grew, report grew, solve grew"
expect_equal "twice the work" "$(real --shares base.prof double.prof)" ""
run hot.prof 4000 1000 0 0
run tuned.prof 3000 1000 0 0
expect_equal "the hot function tuned" "$(real hot.prof tuned.prof)" "solve shrank"
expect_equal "functions that vanish" "$(real --shares base.prof hot.prof)" \
    "dot gone, parse shrank, report gone, solve grew"

# The gate is in percent of the whole.
expect_status 1 prof-sample diff --fail-above 5 base.prof grown.prof
expect_match stderr 'solve grew by 6.7% of the whole'
expect_status 0 prof-sample diff --fail-above 7% base.prof grown.prof
expect_status 0 prof-sample diff --fail-above 0 grown.prof base.prof
expect_status 1 prof-sample diff --fail-above 50 --json base.prof double.prof
expect_equal failed "$(jq .failed stdout)" true
expect_status 0 prof-sample diff --fail-above 5 base.prof slower.prof
expect_match stderr 'the whole grew by 12.0%, but so might an equal run'
expect_status 1 prof-sample diff --fail-above 5 --drift 1 base.prof slower.prof

# Repeated runs are averaged, and their spread replaces the assumed drift.
mkdir steady shifted wild job
for step in 0 1 2 3; do
    run steady/$step.prof $((1000 + step)) 1500 1250 1250
    ((step == 3)) || run shifted/$step.prof $((1060 + step)) 1590 1325 1325
    run wild/$step.prof $((400 + 900 * step)) 1500 1250 1250
    run job/$step.prof 1000 1500 1250 1250 libnames.so $step
done
expect_status 1 prof-sample diff --fail-above 5 steady shifted
expect_match stdout '^after +5\.30 s cpu-time, the mean of 3 runs'
expect_equal "runs that vary" "$(real steady wild)" ""
expect_status 0 prof-sample diff job job
expect_match stdout '^before +20\.0 s cpu-time, 20000 samples'

# The same page faults at another speed are the machine's doing; more of them, or system calls, are not.
SYSTEM_MS=300 PAGE_FAULTS=100000 run warm.prof 1000 1500 1250 1250
SYSTEM_MS=800 PAGE_FAULTS=100000 run cold.prof 1500 1500 1250 1250
SYSTEM_MS=800 PAGE_FAULTS=270000 run hungry.prof 1500 1500 1250 1250
SYSTEM_MS=300 PAGE_FAULTS=500 run few.prof 1000 1500 1250 1250
SYSTEM_MS=800 PAGE_FAULTS=500 run many.prof 1500 1500 1250 1250
expect_equal "slower faults" "$(real warm.prof cold.prof)$(real cold.prof warm.prof)" ""
expect_match <(prof-sample diff warm.prof cold.prof) 'system time rose by 500 ms'
expect_equal "more faults" "$(real warm.prof hungry.prof)" "solve grew"
expect_equal "more system calls" "$(real few.prof many.prof)" "solve grew"

# perf's folded stacks count periods.
for side in 0 1; do
    for i in {1..20}; do echo "app;f$i $(((1 + (i + side) % 3) * 10101010))"; done >perf$side.folded
done
expect_equal "a few long periods" "$(real perf0.folded perf1.folded)" ""

run hostile.prof 1333 1500 1250 1250 libhostile.so
cp hostile.prof $'\e[1m\xff.prof'
expect_status 1 prof-sample diff --fail-above 1 base.prof $'\e[1m\xff.prof'
for output in stdout stderr; do
    grep -qF "$SHOWN" $output || fail "the name is not whole in $output"
    ! grep -aq $'\e' $output || fail "an escape in $output"
    iconv -f UTF-8 -t UTF-16 $output >/dev/null
done
expect_equal "in JSON" "$(real base.prof hostile.prof)" "$SHOWN new, solve gone"

expect_status 125 prof-sample diff base.prof
expect_status 125 prof-sample diff base.prof base.prof base.prof
expect_status 125 prof-sample diff base.prof absent.prof
expect_status 125 prof-sample diff --fail-above much base.prof base.prof
expect_status 125 prof-sample diff base.prof perf0.folded
expect_match stderr 'cannot be compared'
expect_status 125 prof-sample diff -e page-faults base.prof grown.prof
expect_match stderr 'no samples to compare'
