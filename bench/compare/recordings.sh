#!/bin/bash
# Times the views and merge on large recordings made from the stacks of a real one.
# From the build directory: make compare-recordings [SEED=FILE]
# Without a SEED it records a few seconds of python3.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
seed=${1:-$work/seed.prof}
if [[ $# == 0 ]]; then
    ./prof-sample -q -F 10000 -o "$seed" python3 -c '
import argparse, ast, difflib, inspect, json, pickle, re, time
source = inspect.getsource(argparse)
while time.process_time() < 6:
    words = [{"word": word} for word in re.findall(r"\w+", source)]
    json.loads(json.dumps(words)), pickle.loads(pickle.dumps(words))
    compile(ast.parse(source), "argparse", "exec")
    list(difflib.unified_diff(source.split("\n"), source[500:].split("\n")))'
fi

# measure LABEL ARGUMENT...: the median of three runs of prof-sample.
measure() {
    for _ in 1 2 3; do
        /usr/bin/time -f '%e %U %S %M' -o "$work/time" ./prof-sample "${@:2}" >/dev/null </dev/null
        cat "$work/time"
    done | sort -n | awk -v label="$1" \
        'NR == 2 { printf "%-52s %6.2f s %6.2f s CPU %5d MB\n", label, $1, $2 + $3, $4 / 1024 }'
}

for millions in 1 10; do
    bench/compare/inflate run "$seed" "$work/run.prof" "${millions}000000" "${millions}00000"
    size="$millions M samples, ${millions}00 k stacks"
    [[ $millions == 1 ]] || size="10 M samples, 1 M stacks"
    for view in fold report "report --top-down" "report --bottom-up" "report --by line"; do
        # shellcheck disable=SC2086 # A view may have an option.
        measure "$view: $size" $view "$work/run.prof"
    done
done

for ranks in 100 1000; do
    bench/compare/inflate job "$seed" "$work/job$ranks" 60000 "$ranks"
done
# Writing the inputs back must not fall into the timing.
sync
for ranks in 100 1000; do
    measure "merge: $ranks ranks of 60,000 samples" merge -q -o "$work/all.prof" "$work/job$ranks"
    measure "report: those, merged" report "$work/all.prof"
done
