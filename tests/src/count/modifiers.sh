#!/bin/bash
# `stat` honours all of an event's description, in each spelling, or refuses it.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
compile modes tests/src/record/programs/modes.c
compile deny tests/src/record/programs/deny_perf.c

# expect_faults FAULTS EVENT...: starting the program adds a few.
expect_faults() {
    local event
    for event in "${@:2}"; do
        prof-sample stat --json -e "cpu-time,$event,cs" ./modes >counts.json
        expect_true counts.json ".events | length == 3 and .[1].name == \"$event\""
        expect_between "$event" "$(jq '.events[1].value' counts.json)" "$1" $(($1 + 300))
    done
}

refuses 'clock runs on in both modes' stat -e cpu-time:k true
refuses 'clock runs on in both modes' stat -e task-clock:u true
refuses 'clock runs on in both modes' -e wall:u true
refuses 'occurs only in the kernel' stat -e context-switches:u true
refuses "'G' is no modifier" stat -e cycles:G true
refuses "'ux' is no modifier" stat -e r01c2:ux true
refuses "'k=1' is no modifier" stat -e PAPI_TOT_CYC:k=1 true
refuses "'x' is no modifier" stat -e software/config=2/x true
refuses 'more precision' stat -e cycles:pppp true
refuses 'not of the form' stat -e software/config=2,cycles true

# getrusage() does not tell the modes apart, so it cannot stand in.
./deny errno prof-sample stat --json -e page-faults:u,page-faults:k,page-faults:uk ./modes >counts.json
expect_true counts.json '.events | map(.source) == [null, null, "rusage"]'

need_perf
refuses "no term or event named 'evnt'" stat -e software/evnt=2/ true
refuses "modifier 'period=7'" stat -e perf::PAGE-FAULTS:period=7 true
refuses "modifier 'cpu=0'" stat -e perf::PAGE-FAULTS:cpu=0:u true
refuses 'neither user nor kernel' stat -e perf::PAGE-FAULTS:u=0 true
refuses 'clock runs on in both modes' stat -e perf::TASK-CLOCK:u=1:k=0 true
expect_faults 10000 page-faults:u page-faults:upp page-faults:p:u software/config=2,config1=0/u \
    software/r2/:u perf::PAGE-FAULTS perf::PAGE-FAULTS:u perf::PAGE-FAULTS:u=1:k=0

if (($(</proc/sys/kernel/perf_event_paranoid) > 1)); then
    unprivileged prof-sample stat --json -e page-faults:k ./modes >counts.json
    expect_true counts.json '.events[0] | .value == null and (.reason | test("paranoid=1"))'
fi
prof-sample stat --json -e page-faults true >counts.json
jq -e '.events[0].includes_kernel' counts.json >/dev/null || skip "this user may not count in the kernel"
expect_faults 30000 page-faults:k software/config=0x2/k perf::PAGE-FAULTS:k perf::PAGE-FAULTS:u=0:k=1
expect_faults 40000 page-faults page-faults:uk page-faults:k:u perf::PAGE-FAULTS:u=1:k=1
prof-sample stat --json --user -e page-faults,page-faults:k ./modes >counts.json
expect_true counts.json '.events | map(.value / 1000 | floor) == [10, 30]'
