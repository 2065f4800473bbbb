#!/bin/bash
# Times the flame graph's page on 100,000 distinct stacks, and on any recordings that are named.
# From the build directory: make compare-flame [SEED=FILE]
set -euo pipefail

here=$(dirname "$0") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 "$here/../../tests/report/flame/stacks.py" 100000 >"$work/generated"
for input in "$work/generated" "$@"; do
    page=$work/$(basename "$input").html
    /usr/bin/time -f 'written in %e s, with %M KB of memory' ./prof-sample flame -o "$page" "$input"
    du -h "$page"
    node "$here/flame.js" "$page"
done
