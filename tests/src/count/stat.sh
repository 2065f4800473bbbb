#!/bin/bash
# `stat` against known counts, with and without perf.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
compile faults tests/src/record/programs/touch.c
compile split examples/split.c
compile deny tests/src/record/programs/deny_perf.c

value() {
    jq ".events[] | select(.name == \"$1\") | .value" counts.json
}

for wrapper in env unprivileged "./deny errno" "./deny kill"; do
    $wrapper prof-sample stat --json -r 3 -e ' Page_Faults, cs,' -e cpu-time ./faults 10000 >counts.json
    expect_between "$wrapper: faults of a thread and a child" "$(value page-faults)" 20000 20600
    expect_true counts.json '.runs == 3 and (.events[0] | (.values | length) == 3 and
        .spread_percent < 1 and .counted_percent == 100)'
    expect_true counts.json '.events[1].value > 0'
done
expect_true counts.json 'all(.events[]; .source == "rusage")'

prof-sample stat --json -o counts.json sh -c './split 0.1; ./split 0.1' >stdout
expect_between "CPU seconds of two children" "$(value cpu-time)" 0.19 0.3
expect_equal "lines of the command's own output" "$(wc -l <stdout)" 2

# What cannot be counted is named with its reason, and never shown as 0.
expect_status 0 ./deny errno prof-sample stat -e cycles,PAPI_TOT_INS,cpu-migrations,faults true
for event in cycles PAPI_TOT_INS cpu-migrations; do
    expect_match stderr "^$event +not counted"
done
expect_match stderr 'perf_event_open is forbidden'
prof-sample stat --json -e cycles,PAPI_L1_DCM true >counts.json
expect_true counts.json 'all(.events[]; .value > 0 or (.value == null and .reason != null))'

expect_status 3 prof-sample stat -r 5 sh -c 'exit 3'
expect_match stderr 'stopped after run 1 of 5'
# shellcheck disable=SC2016 # The inner shell expands it.
expect_status 143 prof-sample stat sh -c 'kill $PPID; exec sleep 30'
expect_match stderr '^cpu-time +[0-9]'
expect_status 127 prof-sample stat ./missing
refuses 'Did you mean page-faults' stat -e page-fualts touch ran
refuses 'cannot write' stat -o missing/counts touch ran
[[ ! -e ran ]] || fail "the command ran although its options were refused"
refuses 'whole number from 1' stat -r 0 true
refuses 'leave the @THRESHOLD out' stat -e cycles@1M true
refuses 'name a command' stat
