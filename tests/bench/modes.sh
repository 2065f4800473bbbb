#!/bin/bash
# `bench overflow`, `timers` and `multiplex`.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
compile deny tests/src/record/programs/deny_perf.c

refuses "no mode 'trottle'" bench trottle
expect_match stderr '^  throttle '

prof-sample bench overflow --quick --json >overflow.json || fail "$(cat overflow.json)"
expect_true overflow.json '.passed and (.rows[:7] | length == 7 and all(.result == "pass"))'
expect_true overflow.json '.rows[6] | .event == "cpu-time" and .counted >= 0.5e9 and .sampled > 0'

# With a target that does not do what the checks expect, they have to fail.
mkdir broken
cp "$BUILD_DIR/prof-sample" "$BUILD_DIR"/.libs/libprof-sample-*.so broken
cat >broken/prof-sample-workload <<END
#!/bin/bash
[[ \$1 == scenario ]] || exec "$BUILD_DIR/prof-sample-workload" "\$@"
END
chmod +x broken/prof-sample-workload
expect_status 1 ./deny errno broken/prof-sample bench overflow --json
expect_true stdout '[.rows[].result] == ["skip", "skip"] + [range(6) | "FAIL"] + ["pass"]'

prof-sample bench timers --quick --json >timers.json
expect_true timers.json '.clocks | INDEX(.name) | .getrusage.smallest_step_seconds >= 1e-6 and
    (.CLOCK_MONOTONIC_COARSE | (.smallest_step_seconds // 1) > 0.9 * .resolution_seconds)'
expect_true timers.json 'all(.counters[], .clocks[]; .seconds_per_read > 0 and .min <= .mean and .mean <= .max)'
expect_true timers.json '.regions[1] | .state == "profiled" and .entry_seconds > 0 and .exit_seconds > 0'
./deny kill prof-sample bench timers --quick >table
expect_match table 'perf_event_open is forbidden'
expect_match table '^CLOCK_MONOTONIC '

./deny kill prof-sample bench multiplex >table
expect_match table '^Nothing can be multiplexed: perf_event_open is forbidden'

need_perf
expect_true timers.json '[.counters[].call] | unique == ["PAPI_read", "perf read"]'
# Without a PMU it has to say so. With one, every event is held to the same work counted alone, as
# far as it is steady: the spread of a cache's events tells of the machine's other users.
status=0
prof-sample bench multiplex --quick --json >multiplex.json || status=$?
if ! prof-sample stat --json -e cycles true 2>&1 | jq -e '.events[0].value' >/dev/null; then
    expect_equal "exit status" $status 0
    expect_true multiplex.json '.multiplexed == false and (.reason | test("no hardware counters"))'
    exit
fi
expect_true multiplex.json '.multiplexed and (.rows | length >= 4)'
expect_true multiplex.json 'all(.rows[]; .result == "ignored" or (.result == "pass") == (.sdev_over_mean < 0.2))'
expect_true multiplex.json "(.passed == all(.rows[]; .result != \"FAIL\")) and .passed == ($status == 0)"
expect_true multiplex.json '[.rows[] | select(.event | test("INS$|INSTRUCTIONS$"))] |
    length >= 2 and all(.result == "pass" and (.error_percent | fabs) < 20)'
