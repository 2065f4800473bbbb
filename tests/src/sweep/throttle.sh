#!/bin/bash
# `bench throttle` from end to end. Only what holds on a busy machine is asserted.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"

refuses 'takes auto, papi' bench throttle --source perf,nothing
refuses 'full or empty' bench throttle --handler half
refuses 'whole number from 1 to 256' bench throttle --threads 0
refuses 'one event' bench throttle -e cycles,instructions
refuses 'end in .svg' bench throttle --plot plot.png
refuses 'cannot write' bench throttle --plot missing/plot.svg
refuses 'false failed \(exit status 1\)' bench throttle false
refuses 'Give it more work' bench throttle true

# Interrupts are kept 10 us apart, so nine in ten are missing at 1 us.
prof-sample bench throttle --json --time 0.5 --threads 2 --source timer -e cpu-time@1us >timer.json
expect_between "throttling of a timer" "$(jq '.rows[0].throttle_percent' timer.json)" 85 99.9
expect_true timer.json '.threads == 2 and .advice[1].threshold == null'

need_perf
prof-sample bench throttle --json --time 3 -e cpu-time --plot plot.svg >sweep.json
expect_true sweep.json '[.rows[].threshold / 1000] ==
    [50000, 20000, 10000, 5000, 2000, 1000, 500, 200, 100, 50, 20, 10, 5]'
expect_true sweep.json 'all(.rows[]; has("work_per_second") and (.steady | type) == "boolean")'
row() {
    jq ".rows[] | select(.threshold == $1) | .$2" sweep.json
}
expect_between "interrupts a second at 200 us" "$(row 200000 interrupts_per_second)" 4000 5500
expect_between "throttling at 200 us" "$(row 200000 throttle_percent)" -10 20
expect_true sweep.json '.rows[-1] | .stalled or .throttle_percent > 40'
expect_between "overhead at 20 us" "$(row 20000 overhead_percent)" 2 100
python3 -c 'import sys, xml.dom.minidom as x; x.parse(sys.argv[1])' plot.svg
expect_between "points in the plot" "$(grep -c '<circle' plot.svg)" 22 26

# Walking 4,000 frames takes far longer than an interrupt.
for handler in empty full; do
    prof-sample bench throttle --json --time 0.5 --depth 4000 --handler $handler -e cpu-time@200us |
        jq '.rows[0].overhead_percent' >$handler.percent
done
expect_between "points that deep stacks add" "$(jq -n "$(<full.percent) - $(<empty.percent)")" 2 100

# The mixed work makes one page fault a unit.
prof-sample bench throttle --json --time 0.5 -e page-faults@20 --source papi,perf >faults.json
expect_true faults.json '.workload == "mixed work" and [.rows[].source] == ["papi", "perf"] and
    all(.rows[]; (.events_per_work - 1 | fabs) < 0.05 and (.throttle_percent | fabs) < 25)'

compile split examples/split.c
prof-sample bench throttle --time 0.1 -e cpu-time@1ms ./split 0.06 >table
expect_match table 'on \./split 0.06:'
expect_match table '^perf +1ms '
expect_match table '^Under 5% overhead: '
compile static examples/split.c -static
refuses 'may be static' bench throttle ./static 0.06
