#!/bin/bash
# shellcheck source=tests/symbols/lib.sh
. "$SOURCE_DIR/tests/symbols/lib.sh"
need gfortran

symbols='MAIN__|finish_|__physics_MOD_relax|damp.*'
gfortran -g "$HERE/solver.f90" -o plain
expect_equal "names as in the source" "$(addresses plain "$symbols" | chains plain)" \
    "damp finish physics::relax solver"
gfortran -g -O2 "$HERE/solver.f90" -o optimized
expect_equal "inlined" "$(addresses optimized __physics_MOD_relax | chains optimized)" \
    "physics::relax physics::relax;damp"
