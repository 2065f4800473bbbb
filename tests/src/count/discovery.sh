#!/bin/bash
# What `events` and `doctor` say has to agree with what a recording then does.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
compile deny tests/src/record/programs/deny_perf.c

./deny errno prof-sample doctor --json >denied.json
expect_true denied.json '.can_sample and (.checks | INDEX(.name) |
    (.sampling.finding | test("through timer")) and
    (."perf events" | (.works | not) and (.remedy | test("PERFMON"))))'
./deny kill prof-sample events --json cpu-time page-faults >denied.json
expect_true denied.json '.events | map(.sources) == [["timer"], []]'
expect_status 125 ./deny errno prof-sample events --pairs
expect_match stderr doctor
expect_status 1 prof-sample events no-such-thing
expect_match stderr "holds 'no-such-thing'"

need_perf
for wrapper in env unprivileged; do
    $wrapper prof-sample doctor --json >doctor.json
    expect_true doctor.json 'all(.checks[]; .works or .remedy != null)'
    $wrapper prof-sample -q -o "$wrapper.prof" true
    expect_match doctor.json "\"$(json "$wrapper.prof" '"\(.event) through \(.source)"'):"

    $wrapper prof-sample events --json cpu-time page-faults context-switches PAPI_TOT_CYC >events.json
    for event in cpu-time page-faults context-switches PAPI_TOT_CYC; do
        for source in papi perf timer; do
            works=true
            $wrapper prof-sample -q -o /dev/null -e $event --source $source true 2>/dev/null || works=false
            expect_true events.json \
                ".events | INDEX(.name) | (.\"$event\".sources | any(. == \"$source\")) == $works"
        done
    done
done

prof-sample events --quick --json >events.json
expect_true events.json '[.events[] | select(.kind == "preset")] | length > 100'
expect_true events.json 'all(.events[]; (.status == "unavailable") == (.reason != null))'
prof-sample events 'PAGE FAULTS' >table
expect_match table '^page-faults +software +yes +papi, perf +Page faults'
prof-sample events --pairs --json cpu-time minor-faults >pairs.json
expect_true pairs.json '.events[:2] == ["cpu-time", "minor-faults"] and .together[0][1] and .together[1][0]'
prof-sample events --pairs >table
expect_match table '^  1 cpu-time +[\] \+ \+'
