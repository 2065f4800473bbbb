#!/usr/bin/env bash
# An exact count of page faults, through perf and through PAPI_overflow.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

need_perf
compile faults tests/src/record/programs/faults.c

# check_faults SOURCE THREADS OPTION...
check_faults() {
    prof-sample -q -o faults.prof "${@:3}" ./faults "$2"
    prof-sample fold faults.prof >folded
    expect_equal source "$(json faults.prof .source)" "$1"
    expect_between "thresholds in touch_pages ($*)" "$(folded_count folded ';touch_pages$')" 997 1003
    expect_between samples "$(json faults.prof '.functions[0].self_samples')" 997 1003
}

check_faults perf 0 -e page-faults@100
check_faults perf 2 -e Page_Faults@0.1k
check_faults papi 0 -e perf::PAGE-FAULTS@100
check_faults papi 2 -e page-faults@100 --source papi
check_faults perf 0 -e perf::PAGE-FAULTS@100 --source perf

# Several events at once, each at its own threshold.
for source in perf papi; do
    prof-sample -q -o two.prof --source $source -e page-faults@100 -e minor-faults@1k,cpu-time ./faults
    prof-sample fold --event page-faults two.prof >folded
    expect_between "page-faults ($source)" "$(folded_count folded ';touch_pages$')" 997 1003
    prof-sample fold --event minor-faults two.prof >folded
    expect_between "minor-faults ($source)" "$(folded_count folded ';touch_pages$')" 98 102
    expect_between "time over CPU time" "$(json two.prof '.events[2].total / .cpu_seconds')" 0.97 1.03

    # A rate in place of a threshold: far fewer samples, the same total.
    prof-sample -q -o rate.prof --source $source -e page-faults -F 2k ./faults
    expect_between "faults at a rate" "$(json rate.prof '.events[0].total')" 95000 100500
    expect_between "samples a second" "$(json rate.prof '(.samples - 192) / .cpu_seconds')" 0 4500
    expect_equal throttling "$(json rate.prof .throttle_percent)" 0
done
