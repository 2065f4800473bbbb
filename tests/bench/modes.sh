#!/bin/bash
# `bench overflow`, `timers` and `multiplex`.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
compile deny tests/src/record/programs/deny_perf.c

refuses "no mode 'trottle'" bench trottle
expect_match stderr '^  throttle '

prof-sample bench overflow --quick --json >overflow.json || true
expect_true overflow.json '.passed and (.rows | length == 6 and all(.result == "pass"))'

# With a target that does not do what the checks expect, they have to fail.
mkdir broken
cp "$BUILD_DIR/prof-sample" "$BUILD_DIR"/.libs/libprof-sample-*.so broken
cat >broken/prof-sample-workload <<END
#!/bin/bash
[[ \$1 == scenario ]] || exec "$BUILD_DIR/prof-sample-workload" "\$@"
END
chmod +x broken/prof-sample-workload
expect_status 1 ./deny errno broken/prof-sample bench overflow --json
expect_true stdout '[.rows[].result] == ["skip", "skip"] + [range(6) | "FAIL"]'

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
# On shared hardware a spread of 0.20 says more of the neighbours than of us.
prof-sample bench multiplex --quick --json >multiplex.json || true
expect_true multiplex.json 'if .multiplexed then any(.rows[]; .result == "pass") else .reason != null end'
