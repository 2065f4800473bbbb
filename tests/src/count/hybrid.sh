#!/bin/bash
# `stat` on a faked hybrid CPU, whose hardware events count page faults.
# shellcheck source=tests/src/record/events/fake_pmu.sh
. "$SOURCE_DIR/tests/src/record/events/fake_pmu.sh"
need python3
compile touch tests/src/record/programs/touch.c
fake_hybrid_cpu

# count EVENTS BIG LITTLE [OPTION...]: over twice that many faults on each type of core.
count() {
    faked -f "${@:4}" taskset -c "$BIG_CPU" prof-sample stat --user --json -e "$1" \
        sh -c "./touch $2; taskset -c $LITTLE_CPU ./touch $3" >counts.json
}
THOUSANDS='[.events[].value | values / 1000 | floor]'

count cycles,L1-dcache-loads,r01c2,PAPI_TOT_INS,cpu_core/event=1/,cpu_atom/event=2/,cpu_atom/branches/ 5000 15000
expect_true counts.json "$THOUSANDS == [40, 40, 40, 40, 10, 30, 30]"
expect_true counts.json 'all(.events[]; .counted_percent > 99)'
expect_equal "what is opened" "$(opened '.period == 0' '\(.type):\(.config)')" \
    "0:0x400000000 0:0x400000001 0:0xa00000000 0:0xa00000001 0:0xa00000004 10:0x1c2 10:0x2 \
3:0x400000000 3:0xa00000000 4:0x1 4:0x1c2"

# Never to have run on its type of core is a count of 0.
faked -f taskset -c "$BIG_CPU" prof-sample stat --user --json -e cpu_atom/cycles/ true >counts.json
expect_true counts.json '.events[0].value == 0'

count cycles,cpu_core/cycles/,PAPI_L2_DCM 5000 1 -x 10
expect_true counts.json '.events | (.[0].reason | test("not every type of core")) and .[1].value > 10000
    and (.[2].reason | test("only one of this CPU.s types.*Use perf.s names"))'
LIBPFM_FORCE_PMU=skl count BR_INST_RETIRED:ALL_BRANCHES,skl::BR_INST_RETIRED:ALL_BRANCHES 5000 15000
[[ $(uname -m) != x86_64 ]] ||
    expect_true counts.json "(.events[0].reason | test(\"only one of\")) and $THOUSANDS == [10]"

faked prof-sample doctor --json >doctor.json
expect_true doctor.json '.checks | INDEX(.name) | ."all core types" |
    .works and (.finding | test("cpu_atom.*cpu_core"))'

# A type whose cores both have a counter only on the first: that is multiplexing, and is scaled.
fake_device cpu_core 4 "cpus=$BIG_CPU,$LITTLE_CPU"
count cpu_core/cycles/ 10000 10000
expect_true counts.json '.events[0] | .counted_percent < 90 and
    (.value * .counted_percent / 100 / 1000 | floor) == 20'

fake_core cpu_lowpower 11 "cpus=$LITTLE_CPU"
count instructions 1 1
expect_equal "three types" "$(opened '.period == 0' '\(.config)')" "0x400000001 0xa00000001 0xb00000001"
fake_core cpu_fourth 12 "cpus=$LITTLE_CPU"
count instructions 1 1
expect_true counts.json '.events[0].reason | test("4 types of core")'
