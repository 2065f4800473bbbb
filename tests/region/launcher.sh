#!/bin/bash
# Regions under prof-sample: exact times, the samples joined to them, and the views of both.
# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
need jq
target=$BUILD_DIR/tests/region/target

# record MODE [OPTION...]: leaves the target's own timings in ./timings, and ./report.json.
record() {
    local mode=$1
    shift
    prof-sample -q "$@" "$target" "$mode" >timings
    prof-sample report --json >report.json
}

# region PATH MEMBER
region() {
    jq --arg path "$1" ".regions[] | select(.path == \$path) | .$2" report.json
}

# expect_time PATH: within what the target measured just inside and just outside the region.
expect_time() {
    local bounds
    read -ra bounds < <(awk -v name="${1##*/}" '$1 == name { least += $2; most += $3 }
        END { printf "%.9f %.9f\n", least * 0.9999 - 1e-6, most * 1.0001 + 1e-6 }' timings)
    expect_between "seconds in $1" "$(region "$1" inclusive_seconds)" "${bounds[@]}"
}

record phases
expect_equal tree "$(jq -r '[.regions[] | "\(.kind):\(.path):\(.visits)"] | join(" ")' report.json)" \
    "phase:solve:1 region:solve/check:1 region:solve/assemble:1 region:solve/factor:3 region:solve/wait:1"
for name in assemble factor wait; do
    expect_time "solve/$name"
done
expect_between "exclusive sum less the total" \
    "$(jq '([.regions[].exclusive_seconds] | add) - .regions[0].inclusive_seconds | fabs * 1e9 | round' report.json)" 0 10
expect_between shortest "$(region solve/factor min_seconds)" 0.05 "$(region solve/factor mean_seconds)"
expect_between longest "$(region solve/factor max_seconds)" 0.15 "$(region solve/factor inclusive_seconds)"
expect_equal hottest "$(region solve/factor 'hottest[0].name')" '"factor"'
expect_between "samples while asleep" "$(region solve/wait samples)" 0 2
expect_equal metadata "$(jq -r .metadata.mesh report.json)" fine

prof-sample fold --regions >folded
expect_between "factor's share of solve" "$(folded_percent folded 'solve[^;]*;[^;]*factor' solve)" 68 82
expect_equal "unmarked work in a region" "$(folded_count folded 'solve.*;unmarked')" 0
expect_equal "factor() outside its region" "$(folded_count folded 'assemble.*;timed;factor')" 0
prof-sample fold --region assemble >folded
expect_between "--region assemble" "$(folded_percent folded ';assemble')" 95 100

record phases --region factor
prof-sample fold >folded
expect_between "record --region factor" "$(folded_percent folded ';factor')" 95 100
expect_status 0 prof-sample -q --region fctor "$target" paused
expect_match stderr fctor

record workers
expect_equal visits "$(region pool visits) $(region worker visits) $(region pool/child visits)" "1 6 2"
expect_equal "means outside their extremes" \
    "$(jq '[.regions[] | select(.mean_seconds > .max_seconds or .mean_seconds < .min_seconds)] | length' report.json)" 0
expect_equal "the last value of all processes" "$(jq -r .metadata.last report.json)" parent
expect_time worker
expect_time pool/child
expect_equal "in a forked child" "$(region pool/child 'hottest[0].name')" '"assemble"'

expect_status 137 prof-sample -q "$target" killed
mv stdout timings
prof-sample report --json >report.json
expect_time open/done
expect_between "open when killed" "$(region open inclusive_seconds)" 0.25 "$(jq '.elapsed_seconds + 1' report.json)"

record unended 2>stderr
expect_match stderr '^prof-sample: the program exits while still in "open"'
expect_between "open at exit" "$(region open inclusive_seconds)" 0.02 "$(jq .elapsed_seconds report.json)"

record replaced
expect_between "open at exec" "$(region open inclusive_seconds)" 0.02 "$(jq '.elapsed_seconds - 1' report.json)"

record writes
expect_equal "the launcher's visits" "$(region step visits)" 4
prof-sample report --json own.prof >report.json
expect_equal "the channel's visits" "$(region step visits) $(prof-sample trace own.prof | wc -l)" "3 3"
expect_time step
expect_between "the channel's longest" "$(region step max_seconds)" 0.03 \
    "$(awk '$3 > most { most = $3 } END { print most * 1.001 }' timings)"

record paused
expect_time quiet
expect_equal "samples while paused" "$(region quiet samples)" 0
expect_equal "after the pause" "$(region loud 'hottest[0].name')" '"factor"'

record tight_loop -F 10000
expect_equal "visits under interrupts" "$(jq -c '[.regions[].visits]' report.json)" "[5000000,5000000]"
prof-sample fold --regions >folded
prof-sample report >report.txt
if grep -q $'\033' folded report.txt || grep -Evq ' [0-9]+$' folded; then
    fail "a region's name broke the output"
fi
