#!/usr/bin/env bash
# Stacks stay whole after the run has had more unwind rows than the table holds.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
[[ $(uname -m) == x86_64 ]] || skip "the programs are in x86-64's assembly"

# Each KiB of code has a thousand rows, and takes long enough to be sampled.
cat >rows.s <<'END'
    .macro function
    .balign 1024
    .cfi_startproc
    .rept 500
    push %rax
    .cfi_adjust_cfa_offset 8
    pop %rax
    .cfi_adjust_cfa_offset -8
    .endr
    mov $400000, %ecx
1:  dec %ecx
    jnz 1b
    ret
    .cfi_endproc
    .endm

    .balign 1024
first:
    .rept 1000
    function
    .endr

    .globl main
    .type main, @function
main:
    .cfi_startproc
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbx, -16
    lea first(%rip), %rbx
1:  call *%rbx
    add $1024, %rbx
    lea main(%rip), %rax
    cmp %rax, %rbx
    jb 1b
    pop %rbx
    .cfi_adjust_cfa_offset -8
    xor %eax, %eax
    ret
    .cfi_endproc
    .size main, . - main
    .section .note.GNU-stack, "", @progbits
END
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
$CC -o rows rows.s
for copy in {1..10}; do
    cp rows "rows$copy"
done

# Only its broken stacks show that this entry is wrong.
cat >mended.s <<'END'
    .globl main
    .type main, @function
main:
    .cfi_startproc
    xor %eax, %eax
    push %rax
    mov $400000000, %ecx
1:  dec %ecx
    jnz 1b
    pop %rax
    ret
    .cfi_endproc
    .size main, . - main
    .section .note.GNU-stack, "", @progbits
END
# shellcheck disable=SC2086
$CC -o mended mended.s
ln -s mended mended_again
compile shapes tests/unwind/shapes.c -fomit-frame-pointer

# shellcheck disable=SC2016 # The inner shell expands it.
prof-sample -q -e cpu-time -F 10k -o full.prof \
    sh -c './mended; for each in rows[0-9]*; do ./$each; done; ./shapes 2; ./mended_again'
prof-sample fold full.prof >folded
expect_equal "stacks cut short" "$(folded_count folded '^rows.*broken')" 0
expect_equal "afterwards" "$(folded_percent folded '^shapes;_start;.*;main;descend;descend;spin' ';spin')" 100.00
expect_between "mended again" "$(folded_percent folded '^mended_again;_start;.*;main$' '^mended_again.*main$')" 50 100
