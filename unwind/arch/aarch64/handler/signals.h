/* Included by unwind/arch/handler/signals.h, which says what it has to define. */
#pragma once

static const uint8_t ARCH_SYSCALL_INSTRUCTION[] = {0x01, 0x00, 0x00, 0xd4};

static inline struct saved_syscall arch_saved_syscall(ucontext_t *context)
{
    long long *r = (long long *)context->uc_mcontext.regs;
    return (struct saved_syscall){&r[0], (long long *)&context->uc_mcontext.pc, r[8], r[1], 4};
}

static inline void arch_enter_handler(const ucontext_t *context)
{
    (void)context;
}

#define ARCH_DEFERS_CPU_TIMERS_SINCE "5.16"
#define ARCH_FIRST_GLIBC "GLIBC_2.17"

/* The result has taken the place of the first argument. */
enum {
    ARCH_RECOVERS_SYSCALLS = false
};

static inline long arch_finished_syscall(const ucontext_t *context)
{
    const uint32_t svc = 0xd4000001, *previous = (const uint32_t *)context->uc_mcontext.pc - 1;
    return is_readable((uint64_t)previous & -sizeof(uint64_t)) && *previous == svc
               ? (long)context->uc_mcontext.regs[8]
               : ARCH_NO_SYSCALL;
}

static inline bool arch_repeat_syscall(ucontext_t *context, long number)
{
    (void)context, (void)number;
    return false;
}

#define ARCH_CALL_ON_STACK                                                                         \
    "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n"                                          \
    ".cfi_offset x29, -16\n .cfi_offset x30, -8\n"                                                 \
    "mov x29, sp\n"                                                                                \
    "str x29, [x2, -16]!\n"                                                                        \
    "mov sp, x2\n .cfi_escape 0x0f, 5, 0x8f, 0, 0x06, 0x23, 16\n"                                  \
    "blr x1\n"                                                                                     \
    "mov sp, x29\n .cfi_def_cfa sp, 16\n"                                                          \
    "ldp x29, x30, [sp], 16\n .cfi_def_cfa_offset 0\n .cfi_restore x29\n .cfi_restore x30\n ret\n"
