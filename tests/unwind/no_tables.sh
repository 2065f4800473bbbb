#!/usr/bin/env bash
# A program without .eh_frame and frame pointers gets its true stacks.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need objcopy

# check WHAT SHAPE STACK_AFTER_MAIN
check() {
    prof-sample -q -e cpu-time -o shape.prof ./shapes "$2"
    prof-sample fold shape.prof >folded
    expect_equal "$1" "$(folded_percent folded "^shapes;_start;[^[]*;main;$3;spin" ';spin')" 100.00
}

check_each_shape() {
    check "$1" 3 'descend;descend;descend'
    check "$1" realigned realigned
}

flags=(-fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer)
compile shapes tests/unwind/shapes.c "${flags[@]}" -g0
check_each_shape "from the instructions"

# No analysis can follow this frame, so only its rule leads on.
cat >opaque.s <<'END'
    .cfi_sections .debug_frame
    .balign 8
    nop
    .globl main
    .type main, @function
main:
    .cfi_startproc
    mov $1000, %eax
    not %rax
    lea 1(%rsp,%rax), %rsp
    .cfi_adjust_cfa_offset 1000
    call spin
    xor %edi, %edi
    call exit@PLT
    .cfi_endproc
    .size main, . - main
    .section .note.GNU-stack, "", @progbits
END
[[ $(uname -m) == x86_64 ]] || skip "the rest is in x86-64's assembly"
compile shapes tests/unwind/shapes.c "${flags[@]}" -Dmain=unused opaque.s
check_main() {
    prof-sample -q -e cpu-time -o shape.prof ./shapes
    prof-sample fold shape.prof >folded
    expect_equal "$1" "$(folded_percent folded "$2;main;spin" ';spin')" 100.00
}
check_main ".debug_frame" '^shapes;_start;[^[]*'
objcopy --only-keep-debug --compress-debug-sections shapes shapes.debug
objcopy --strip-debug --add-gnu-debuglink=shapes.debug shapes
check_main "a separate debug file" '^shapes;_start;[^[]*'
if objcopy --compress-debug-sections=zstd shapes.debug 2>/dev/null; then
    objcopy --remove-section .gnu_debuglink --add-gnu-debuglink=shapes.debug shapes
    check_main "one that is compressed with zstd" '^shapes;_start;[^[]*'
fi
rm shapes.debug
check_main "marked without it" '^shapes;\[broken stack\]'
