#!/bin/bash
# Counts how often diff calls a change between equal runs real, and how often it finds a function
# that went from 20% to 25% of a 5 s run. The runs are real, so this takes about ten minutes.
# From the build directory: make compare-diff, or for equal runs of another program:
#     diff.sh PAIRS COMMAND...
set -euo pipefail

pairs=${1:-20} work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

record() {
    ./prof-sample -q -o "$work/$1.prof" -- "${@:2}" >/dev/null
}

# holds BEFORE AFTER CONDITION: prints 1 or 0.
holds() {
    ./prof-sample diff --json "$work/$1.prof" "$work/$2.prof" | jq "if $3 then 1 else 0 end"
}

if (($# > 1)); then
    alarms=0
    for ((pair = 0; pair < pairs; pair++)); do
        record first "${@:2}"
        record second "${@:2}"
        alarms=$((alarms + $(holds first second .significant)))
    done
    echo "${*:2}: $alarms of $pairs equal pairs called real"
    exit
fi

# steps FUNCTION SECONDS: how many take that long here.
trial=40000
record trial bench/compare/diff_workload 20 $trial $trial $trial $trial
steps() {
    ./prof-sample report --json "$work/trial.prof" |
        jq ".functions[] | select(.name == \"$1\") | $trial * $2 / .total | round"
}
equal=("$(steps hash 1.5)" "$(steps sort 1)" "$(steps solve 1.25)" "$(steps walk 1.25)")
grown=("${equal[0]}" "$(steps sort 4/3)" "${equal[@]:2}")

for rounds in 1 200; do
    alarms=0 found=0
    for ((pair = 0; pair < pairs; pair++)); do
        record first bench/compare/diff_workload $rounds "${equal[@]}"
        record second bench/compare/diff_workload $rounds "${equal[@]}"
        record grown bench/compare/diff_workload $rounds "${grown[@]}"
        alarms=$((alarms + $(holds first second .significant)))
        found=$((found + $(holds first grown 'any(.functions[]; .name == "sort" and .self.verdict == "grew")')))
    done
    echo "in $rounds rounds: $alarms of $pairs equal pairs called real; 20% to 25% found in $found of $pairs"
done
