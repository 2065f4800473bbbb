#!/usr/bin/env bash
# A known 50/30/20 split, under each source, unprivileged, and where seccomp denies perf.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

compile split examples/split.c
compile deny_perf tests/src/record/programs/deny_perf.c

# check_split SOURCE COMMAND...: the command is prof-sample with its options.
check_split() {
    local source=$1 milliseconds=1200
    # A timer's samples are few, and on a busy machine they come late.
    [[ $source != timer ]] || milliseconds=3000
    shift
    echo "== $*"
    rm -f split.prof
    "$@" -q -o split.prof ./split "${milliseconds}e-3" >/dev/null
    prof-sample fold split.prof >folded
    expect_equal source "$(json split.prof .source)" "$source"
    local whole='^split;_start;.*;main;'
    expect_between solve "$(folded_percent folded "${whole}solve" "$whole")" 48.5 51.5
    expect_between assemble "$(folded_percent folded "${whole}assemble" "$whole")" 28.5 31.5
    expect_between check "$(folded_percent folded "${whole}check" "$whole")" 18.5 21.5
    expect_between milliseconds "$(folded_count folded "$whole")" $((milliseconds * 95 / 100)) $((milliseconds * 105 / 100))
}

check_split timer prof-sample -e cpu-time --source timer
check_split timer unprivileged ./deny_perf errno prof-sample
check_split timer ./deny_perf kill prof-sample
expect_status 125 ./deny_perf errno prof-sample --source perf ./split
expect_match stderr 'perf_event_open is forbidden here'

need_perf
check_split perf prof-sample -e cpu-time --source perf
check_split papi prof-sample -e cpu-time --source papi
need_perf unprivileged
check_split perf unprivileged prof-sample -e cpu-time
