#!/bin/bash
# Lambdas and the bodies of OpenMP regions are named after their function and line.
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need g++ clang++ gfortran

# names_like MODULE REGEX: the distinct names that match, of all the module's frames.
names_like() {
    addresses "$1" '.*(run|grid|omp|main).*' | lookup "$1" | tr '\t' '\n' | cut -d'|' -f1 |
        grep -E "$2" | sed 's/::operator()$//' | sort -u | paste -sd ,
}

# The runtime is never called, so it need not be installed.
while read -ra build; do
    "${build[@]}" -g -fopenmp -fPIC -c "$HERE/bodies.cc"
    g++ -shared bodies.o -o bodies
    expect_equal "${build[*]}: lambdas" "$(names_like bodies 'lambda|[$]_|operator')" \
        "grid::shared::{lambda line 35},grid::shared::{lambda line 36},$(
        )grid::solve::{lambda line 20},grid::steps::{lambda line 13},$(
        )grid::steps::{lambda line 14},grid::steps::{lambda line 15},grid::steps::{lambda#2 line 15}"
    expect_equal "${build[*]}: regions" "$(names_like bodies 'OpenMP|omp_(fn|outlined|task_entry)')" \
        "grid::solve::{OpenMP line 21},grid::solve::{OpenMP line 24},grid::solve::{OpenMP line 27}"
done <<END
g++ -O0
g++ -O2
clang++ -O0
clang++ -O2
END
expect_equal "one frame for clang's two functions" \
    "$(addresses bodies '.*omp_outlined.*' | chains bodies | grep -c '};[^ ]*{OpenMP' || true)" 0

gfortran -g -O2 -fopenmp "$HERE/regions.f90" -o regions
expect_equal "Fortran" "$(names_like regions 'OpenMP|omp_fn')" \
    "field::relax::{OpenMP line 6},heat::{OpenMP line 15}"
