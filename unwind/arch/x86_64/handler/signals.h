/* Included by unwind/arch/handler/signals.h, which says what it has to define. */
#pragma once

static const uint8_t ARCH_SYSCALL_INSTRUCTION[] = {0x0f, 0x05};

static inline struct saved_syscall arch_saved_syscall(ucontext_t *context)
{
    /* The instruction leaves the address that follows it in rcx. */
    greg_t *r = context->uc_mcontext.gregs;
    return (struct saved_syscall){&r[REG_RAX], &r[REG_RIP], r[REG_RAX], r[REG_RSI],
                                  r[REG_RCX] == r[REG_RIP] + 2 ? 2 : 0};
}

/* The kernel leaves the alignment check on in a handler. */
static inline void arch_enter_handler(const ucontext_t *context)
{
    const uint64_t alignment_check = 1 << 18;
    if ((uint64_t)context->uc_mcontext.gregs[REG_EFL] & alignment_check)
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~alignment_check);
}

#define ARCH_DEFERS_CPU_TIMERS_SINCE "5.10"
#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"

enum {
    ARCH_RECOVERS_SYSCALLS = true
};

long arch_finished_syscall(const ucontext_t *context);

static inline bool arch_repeat_syscall(ucontext_t *context, long number)
{
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RIP] -= (greg_t)sizeof ARCH_SYSCALL_INSTRUCTION;
    return true;
}

#define ARCH_CALL_ON_STACK                                                                         \
    "sub $8, %rsp\n .cfi_def_cfa_offset 16\n"                                                      \
    "mov %rsp, -16(%rdx)\n"                                                                        \
    "lea -16(%rdx), %rsp\n .cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 16\n"                         \
    "call *%rsi\n"                                                                                 \
    "mov (%rsp), %rsp\n .cfi_def_cfa %rsp, 16\n"                                                   \
    "add $8, %rsp\n .cfi_def_cfa_offset 8\n ret\n"
