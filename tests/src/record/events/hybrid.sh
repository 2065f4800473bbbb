#!/bin/bash
# Recording on a faked hybrid CPU, whose hardware events count page faults.
# shellcheck source=tests/src/record/events/fake_pmu.sh
. "$SOURCE_DIR/tests/src/record/events/fake_pmu.sh"
need python3
compile big tests/src/record/programs/touch.c
cp big little
fake_hybrid_cpu

# expect_thousands BIG LITTLE OPTION...: each program has twice as many faults as it is told.
expect_thousands() {
    faked -f taskset -c "$BIG_CPU,$LITTLE_CPU" prof-sample -q -o hybrid.prof "${@:3}" \
        sh -c "taskset -c $BIG_CPU ./big 5050; taskset -c $LITTLE_CPU ./little 15050"
    prof-sample fold hybrid.prof >folded
    expect_equal "thousands of faults with ${*:3}" "$(awk '{ sum[substr($1, 1, 4)] += $NF }
        END { print int(sum["big;"] / 100), int(sum["litt"] / 100) }' folded)" "$1 $2"
}

expect_thousands 10 30 -e instructions@10
expect_thousands 10 30 -e instructions@10 --source outside
expect_thousands 0 30 -e cpu_atom/instructions/@10

# The default is cycles there too, on every type of core.
faked taskset -c "$BIG_CPU,$LITTLE_CPU" prof-sample -q -o default.prof ./big 1
expect_equal default "$(json default.prof '.event + " " + .source')" "PAPI_TOT_CYC perf"
expect_equal "what is opened" "$(opened '.period != 0 and .config != "0x0"' '\(.config)')" "0x400000000 0xa00000000"
