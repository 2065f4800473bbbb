#!/usr/bin/env bash
# Work and waiting in a threaded run, against what the program itself measures.
# shellcheck source=tests/parallel/lib.sh
. "$SOURCE_DIR/tests/parallel/lib.sh"
need taskset
(($(nproc) > 1)) || skip "two threads need two processors"
compile uneven tests/parallel/uneven.c -fopenmp -I"$SOURCE_DIR/region" -L"$BUILD_DIR/.libs" \
    -lprof-sample -Wl,-rpath,"$BUILD_DIR/.libs" || skip "the compiler has no OpenMP"

for policy in passive active; do
    OMP_WAIT_POLICY=$policy prof-sample -e cpu-time -o run.prof ./uneven >truth 2>summary
    expect_efficiency run.prof truth
done
expect_equal "the summary's first lines" "$(awk 'NF { print $1 }' summary | head -n 4 | xargs)" \
    'command time activity efficiency'
expect_match summary '^activity +compute [0-9.]+%, OpenMP waiting'
expect_equal "notes" "$(json run.prof '.notes | length')" 0
expect_near "waiting" "$(activity run.prof 'OpenMP waiting')" \
    "$(json run.prof '100 - 100 * 1.48 / .cpu_seconds')" 3
expect_near "an even region" \
    "$(json run.prof '.efficiency.regions[] | select(.name == "even").load_balance_percent')" 100 3
expect_near "an uneven one" \
    "$(json run.prof '.efficiency.regions[] | select(.name == "uneven").load_balance_percent')" 65 3

prof-sample report --json --balance thread run.prof | jq .balance >balance
expect_equal "the saving in waiting" "$(jq '.functions[] | select(.name == "[OpenMP waiting]").self.saving' balance)" 0
expect_near "the saving in all" "$(jq .all.saving balance)" 0.14 0.02

expect_status 125 prof-sample report --blame --focus serial run.prof
expect_match stderr 'Leave out --focus'
prof-sample merge -q -o merged.prof run.prof
expect_status 125 prof-sample report --blame merged.prof
expect_match stderr 'no times'

core=$(taskset -pc $$ | sed -E 's/.*: ([0-9]+).*/\1/')
OMP_WAIT_POLICY=passive prof-sample -e cpu-time -o run.prof taskset -c "$core" ./uneven >truth 2>summary
expect_match summary "2 busy threads share 1 allowed core \\($core\\)"
