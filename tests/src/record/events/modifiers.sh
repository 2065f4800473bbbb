#!/bin/bash
# A recording has the events of the modes that were asked for, and no others.
# shellcheck source=tests/support/json.sh
. "$SOURCE_DIR/tests/support/json.sh"
need_perf
compile modes tests/src/record/programs/modes.c

# expect_thousands USER KERNEL OPTION...
expect_thousands() {
    prof-sample -q -o modes.prof "${@:3}" ./modes
    prof-sample fold modes.prof >folded
    expect_equal "thousands of faults with ${*:3}" "$(awk '/in_user/ { user += $NF }
        /in_kernel/ { kernel += $NF }
        END { printf "%.0f %.0f", user / 100, kernel / 100 }' folded)" "$1 $2"
}

expect_thousands 10 0 -e page-faults:u@10
expect_thousands 10 0 -e page-faults:u@10 --source papi
expect_thousands 10 0 -e page-faults:u@10 --source outside
expect_thousands 10 0 -e software/config=2/u@10
refuses 'Use --source perf' -e page-faults:k --source papi ./modes

prof-sample stat --json -e page-faults true >counts.json
jq -e '.events[0].includes_kernel' counts.json >/dev/null || skip "this user may not sample the kernel"
expect_thousands 0 30 -e page-faults:k@10
expect_thousands 0 30 -e page-faults:k@10 --source outside
expect_thousands 10 30 -e page-faults:uk@10
