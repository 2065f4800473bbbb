#!/bin/bash
# --max-overhead keeps the reported overhead within its budget, and the shares true.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"

for percent in 0 -1 51 two 2x ''; do
    refuses 'takes a percentage' --max-overhead "$percent" true
done
need_perf
compile split examples/split.c
compile faults tests/src/record/programs/touch.c

record() {
    prof-sample -q -o run.prof "$@" >/dev/null
    prof-sample report --json run.prof >run.json
    prof-sample fold run.prof >run.folded
}

# The overhead without the trials and the naming, which alone can pass the budget of a short run.
while_running() {
    jq '.overhead_seconds as $parts | 100 * ($parts | add - .before_and_after) /
        (.cpu_seconds + $parts.launcher)' run.json
}

# The budgets leave room for what a busy machine's preemptions add.
record -e cpu-time --max-overhead '8 %' ./split 3
expect_between "overhead" "$(jq .overhead_percent run.json)" 0.3 8
expect_between "share of solve()" "$(folded_percent run.folded ';solve')" 47 53
expect_true run.json '.throttle_percent == 0'

record -e cpu-time -F 50k --max-overhead 8 ./split 0.5
expect_between "overhead when asked for too much" "$(while_running)" 0.3 8
expect_between "throttling" "$(jq .throttle_percent run.json)" 20 100
expect_between "seconds" "$(jq '.events[0].total' run.json)" 0.49 0.6

# A job script's earlier work is not ours, though its last command inherits the times.
(./split 1 && exec prof-sample -q -o run.prof true) >/dev/null
expect_between "seconds before and after" "$(json run.prof .overhead_seconds.before_and_after)" 0.001 0.9

record -e cpu-time -F 100 --max-overhead 20 ./split 0.3
expect_between "samples at an affordable rate" "$(jq .samples run.json)" 24 36

# Stacks of 4,000 frames cost many times what the first period allows for.
record -e cpu-time --max-overhead 25 sh -c "for _ in 1 2 3 4 5; do '$BUILD_DIR/prof-sample-workload' scenario deep; done"
expect_between "overhead with deep stacks" "$(while_running)" 0.5 25
expect_true run.json '.events[0] | .samples * .threshold < 0.8 * .total'
expect_between "share of scenario_first()" "$(folded_percent run.folded ';scenario_first' ';scenario_')" 68 82

record -e page-faults@1 --max-overhead 2 ./faults 200000
expect_between "overhead with page faults" "$(while_running)" 0 2
expect_between "page faults" "$(jq '.events[0].total' run.json)" 390000 410000

# Where a context switch costs more with an event than without, the overhead has to show it.
compile pingpong tests/src/record/programs/pingpong.c
for _ in 1 2 3 4 5 6 7; do
    record --source timer ./pingpong
    plain=$(jq .cpu_seconds run.json)
    record --source perf ./pingpong
    jq -c "{reported: $(while_running), lost: (100 * (1 - $plain / .cpu_seconds))}" run.json
done | tee rounds
median() {
    jq -s "map(.$1) | sort | .[length / 2 | floor]" rounds
}
read -r least most < <(jq -r '([. / 3, 8] | max) as $margin | "\(. - $margin) \(. + $margin)"' <<<"$(median lost)")
expect_between "reported overhead, beside a loss of $(median lost)%" "$(median reported)" "$least" "$most"
