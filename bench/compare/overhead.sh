#!/bin/bash
# overhead.sh [RECORD_OPTION...]: compares the overhead that runs report with the speed that a
# program really loses, at three rates and under --max-overhead 2. Exits with 1 if one is off by
# more than a quarter and half a point, or the budget is broken. prof-sample must be on PATH.
# ROUNDS (15) and SECONDS_EACH (0.5) trade time for precision.
set -euo pipefail
top=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
${CC:-cc} -O2 -I"$top" -o work "$top/bench/compare/overhead.c"
work=(./work "${SECONDS_EACH:-0.5}")
IFS=, read -ra cases <<<"${CASES:--F 1k,-F 4k,-F 10k,--max-overhead 2}"

# Each profiled run is compared with the plain runs just before and after it.
before=$("${work[@]}")
for _ in $(seq "${ROUNDS:-15}"); do
    for i in "${!cases[@]}"; do
        # shellcheck disable=SC2086 # A case is an option and its argument.
        profiled=$(prof-sample -q -o run.prof "$@" ${cases[i]} "${work[@]}")
        after=$("${work[@]}")
        prof-sample report --json run.prof | jq -c "{reported: .overhead_percent,
            rate: (.events[0].interrupts / .cpu_seconds),
            lost: (100 - 50 * ($before + $after) / $profiled)}" >>"case$i"
        before=$after
    done
done

status=0
printf '%-18s %8s %9s %7s %15s\n' options rate reported lost 'middle half'
for i in "${!cases[@]}"; do
    read -r rate reported lost low high < <(jq -rs 'def at(share): sort | .[length * share | floor];
        [(map(.rate), map(.reported), map(.lost) | at(0.5)), (map(.lost) | at(0.25), at(0.75))] |
        @tsv' "case$i")
    budget=100
    [[ ${cases[i]} != *--max-overhead* ]] || budget=${cases[i]##* }
    verdict=$(jq -rn "if ($reported - $lost | fabs) <= ([0.5, $lost / 4] | max) and $lost <= $budget
        then \"pass\" else \"FAIL\" end")
    printf '%-18s %8.0f %8.2f%% %6.2f%% %6.2f to %5.2f  %s\n' "${cases[i]}" "$rate" "$reported" \
        "$lost" "$low" "$high" "$verdict"
    [[ $verdict == pass ]] || status=1
done
exit $status
