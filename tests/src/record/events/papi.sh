#!/bin/bash
# PAPI starts only its CPU component, and its events are opened each on its own, unpinned.
# shellcheck source=tests/src/record/events/fake_pmu.sh
. "$SOURCE_DIR/tests/src/record/events/fake_pmu.sh"
compile split examples/split.c
compile modes tests/src/record/programs/modes.c
soname=$(ldd "$BUILD_DIR/prof-sample" | awk '$1 ~ /^libpapi/ { print $1 }')
read -ra flags <<<"$PAPI_FLAGS"
compile components.so tests/src/record/events/components.c -shared -fPIC -Wl,--as-needed "${flags[@]}"

faked prof-sample -q -o run.prof --source papi -e cpu-time@1ms,page-faults@10,minor-faults@25 ./modes
expect_equal "how they are opened" "$(jq -cs 'map(select(.program == "modes" and .period != 0) |
    [.config, .pinned, .grouped]) | unique' opened)" \
    '[["0x1",false,false],["0x2",false,false],["0x5",false,false]]'
for event in page-faults:1000 minor-faults:400; do
    expect_between "$event" "$(prof-sample fold -e "${event%:*}" run.prof | folded_count - in_user)" \
        $((${event#*:} * 99 / 100)) $((${event#*:} * 101 / 100))
done

ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/components.so PAPI_SONAME=$soname \
    prof-sample -q -o run.prof --source papi -e cpu-time ./split 0.02 >/dev/null
for program in prof-sample split; do
    expect_equal "components started in $program" \
        "$(awk -v program=$program '$1 == program && $2 == "started" { print $3 }' components | sort -u)" perf_event
done
refuses "no counter of a thread's own" -e rapl:::PACKAGE_ENERGY:PACKAGE0 true
grep -q skipped components || skip "this PAPI has no other component"
