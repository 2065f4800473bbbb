#!/usr/bin/env bash
# Whole stacks through each kind of frame, without frame pointers.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"

# check_shape SHAPE STACK_AFTER_MAIN [LEAST_PERCENT]
check_shape() {
    prof-sample -q -e cpu-time -o shape.prof ./shapes "$1"
    prof-sample fold shape.prof >folded
    expect_between "$1" "$(folded_percent folded "^shapes;_start;[^[]*;main;$2" ';[^[]|stack|deep')" "${3:-98}" 100
}

for flags in "" "-no-pie -fno-pie -Wl,-z,now -fcf-protection=none"; do
    # shellcheck disable=SC2086
    compile shapes tests/unwind/shapes.c -fomit-frame-pointer -fno-builtin $flags
    check_shape signal '.*raise;.*;on_signal;spin'
    check_shape vdso 'read_clock'
    expect_between "in the vDSO" \
        "$(json shape.prof '[.functions[] | select(.module == "[vdso]").self] | add')" 0.05 1
    check_shape plt 'call_through_plt'
    expect_equal "stacks cut short" "$(json shape.prof .stacks_cut_short)" 0
    check_shape realigned 'realigned;spin'
done

compile shapes tests/unwind/shapes.c -O0 -fno-asynchronous-unwind-tables
check_shape 3 'descend;descend;descend;spin' 95
compile shapes tests/unwind/shapes.c -fomit-frame-pointer

# Until the launcher has decoded the code, a stack too large to copy is cut, and marked.
check_shape huge 'huge_frame;spin' 70
expect_equal "cut but unmarked" "$(grep -c '^shapes;huge_frame' folded || true)" 0

check_shape 2000 'descend;'
expect_equal "depth" "$(grep -m1 ';spin ' folded | tr ';' '\n' | grep -c '^descend$')" 2000

prof-sample -q -e cpu-time -o shape.prof ./shapes 5000
prof-sample fold shape.prof >folded
expect_between "marked as too deep" "$(folded_percent folded '^shapes;\[too deep\];descend' ';spin')" 80 101
