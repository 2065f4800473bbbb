#!/bin/bash
# check.sh SOURCE WORK: hardware counters on aarch64, under QEMU. There an instruction takes one
# cycle, so the true counts are known.
work=$(realpath -m "$2")
tree=$(realpath "$1")
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
need qemu-system-aarch64 aarch64-linux-gnu-gcc apt-get dpkg cpio

"$SOURCE_DIR/tests/pmu/boot.sh" "$tree" "$work" "$SOURCE_DIR/tests/pmu/guest.sh"
cd "$work/out"
echo "The guest's output is in $PWD"

# expect_split NAME CALLERS: 3:1, with every sample of both leaves under CALLERS.
expect_split() {
    expect_between "$1: share of three()" "$(folded_percent "$1.folded" ';three$' ';(three|one)$')" 74 76
    expect_equal "$1: share of whole stacks" \
        "$(folded_percent "$1.folded" "^split[^;]*;[^[].*;$2;work;(three|one)$" ';(three|one)$')" 100.00
    expect_equal "$1: stacks cut short" "$(jq .stacks_cut_short "$1.json")" 0
}

expect_true default.json '.event == "PAPI_TOT_CYC" and .source == "papi" and .thread_count == 5'
expect_true default.json '.events[0] | .threads_fell_back == 0 and .throttle_percent == 0'
expect_between "millions of cycles, of 1600" \
    "$(jq '.events[0] | (.total - .not_sampled) / 1e6' default.json)" 1584 1616
expect_split default worker
expect_true perf.json '.event == "cycles" and .source == "perf"'
expect_split perf worker
expect_split signal 'worker;.*raise;.*;\[vdso\][^;]*'
expect_split signed worker
expect_true static.json '.source == "outside"'
expect_split static worker
expect_between "share of sleep(1) that waits" "$(folded_percent wall.folded waiting)" 95 100
expect_true wall.json '.stacks_cut_short == 0'
# There, walking 4,000 frames takes over half a millisecond, in which the counter overflows again.
expect_true slow.json '.complete and .exit_status == 0'
expect_between "overhead under --max-overhead 0.5" "$(jq .overhead_percent budget.json)" 0.2 0.5
expect_split budget worker

expect_true doctor.json '.can_sample and all(.checks[]; .works)'
expect_true events.json '.events | INDEX(.name) | .PAPI_TOT_CYC.sources == ["papi", "perf"] and
    (.PAPI_L1_DCM | .derived and .status == "silent") and .PAPI_L3_TCM.status == "unavailable"'
expect_true missing.json '.events | length == 3 and all(.value == null and .reason != null)'

expect_true ten.json '.events | length == 10 and all(.counted_percent < 90)'
expect_between "worst error of ten multiplexed events, in percent" \
    "$(jq '[.events[].value / 6e6 - 100 | fabs] | max' ten.json)" 0 2
expect_between "instructions per cycle" "$(jq '.ratios[0].value' ten.json)" 0.98 1.02
expect_true multiplex.json '.passed and (.rows | length == 18 and all(.result == "pass"))'
expect_between "worst error through PAPI, in percent" \
    "$(jq '[.rows[].error_percent | fabs] | max' multiplex.json)" 0 2

# 400 million cycles call for 4,000 interrupts.
expect_true throttled.json '.events[0].kernel_throttle_records > 50'
truth=$(jq '100 - .events[0].interrupts / 40' throttled.json)
expect_between "true throttling, in percent" "$truth" 50 90
expect_between "reported less true" "$(jq ".throttle_percent - $truth" throttled.json)" -10 10
expect_true sweep.json '.rows[0].kernel_throttle_records > 0'
# Its shortest slices see less, since the kernel lifts the throttle whenever a thread wakes.
expect_between "throttling by bench throttle" "$(jq '.rows[0].throttle_percent' sweep.json)" 60 85
echo PASS
