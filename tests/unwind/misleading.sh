#!/usr/bin/env bash
# Stale return addresses and a caller's frame pointer give no false callers.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
[[ $(uname -m) == x86_64 ]] || skip "the leaves are in x86-64's assembly"

cat >leaves.s <<'END'
    .macro spin
    mov $30000000, %ecx
1:  .fill 24, 1, 0x90
    dec %ecx
    jnz 1b
    .endm

    .globl forgets_frame, hides_stack_pointer, frameless_loop, frameless_loop_end
    .type forgets_frame, @function
forgets_frame:
    .cfi_startproc
    push %rbx
    .cfi_adjust_cfa_offset 8
    sub $0x100, %rsp
    spin
    add $0x100, %rsp
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size forgets_frame, . - forgets_frame

    .type hides_stack_pointer, @function
hides_stack_pointer:
    movq %rsp, %xmm7
    sub $0x400, %rsp
    and $-64, %rsp
    spin
    movq %xmm7, %rsp
    ret
    .size hides_stack_pointer, . - hides_stack_pointer

frameless_loop:
    push %rbx
    spin
    .fill 24, 1, 0x90
    pop %rbx
    ret
frameless_loop_end:
    .section .note.GNU-stack, "", @progbits
END
compile misleading tests/unwind/misleading.c leaves.s -fomit-frame-pointer -g0 \
    -fno-asynchronous-unwind-tables -fno-unwind-tables -Wl,--build-id

# check PROGRAM ARGUMENT LEAF CALLERS
check() {
    prof-sample -q -e cpu-time -o run.prof "./$1" "$2"
    [[ $1 == misleading ]] || prof-sample symbolize -d misleading run.prof
    prof-sample fold run.prof >folded
    expect_equal "$2" "$(folded_percent folded "^$1;($4);$3$" ";$3$")" 100.00
}
whole='_start;[^[]*;main;outer[^;]*;middle[^;]*'
check misleading forgets_frame forgets_frame "$whole"
check misleading hides_stack_pointer hides_stack_pointer "$whole|\[broken stack\]"
check misleading generated '\[anonymous code\]' "$whole|\[broken stack\]"
strip -o stripped misleading
check stripped interpret interpret "$whole|\[broken stack\]"
