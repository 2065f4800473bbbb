#!/bin/bash
# `bench overflow` passes a counter whose samples add up to its count, and fails one whose do not.
# shellcheck source=tests/src/record/events/fake_pmu.sh
. "$SOURCE_DIR/tests/src/record/events/fake_pmu.sh"
fake_cpu

faked prof-sample bench overflow --json -e cpu/event=0xc0,umask=0/,page-faults,major-faults >totals.json ||
    fail "$(cat totals.json)"
expect_true totals.json '[.rows[].result] == ["pass", "pass", "skip"]'
# The faked event counts the nanoseconds of half a second's work.
expect_true totals.json '.rows[0] | .counted > 0.49e9 and .sampled > 0.46e9'

expect_status 1 faked -s 2 prof-sample bench overflow --json -e instructions
expect_true stdout '.rows[0] | .result == "FAIL" and (.sampled / .counted - 0.5 | fabs) < 0.05'

refuses 'Did you mean page-faults' bench overflow -e page-fualts
refuses 'without thresholds' bench overflow -e page-faults@10
