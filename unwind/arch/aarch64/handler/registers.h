#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* DWARF numbers. SPARE is the one other register that a caller's frame is often found through. */
enum {
    REGISTER_FP = 29,
    REGISTER_SPARE = 30,
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
};

enum {
    ARCH_RED_ZONE = 0,      /* Live bytes below the stack pointer. */
    ARCH_LINK_REGISTER = 30 /* Where a call leaves its return address; -1 for the stack. */
};

/* A handler returns to `mov x8, #139; svc #0` in the vDSO, which has no unwind entry. */
#define ARCH_SIGNAL_RETURN UINT64_C(0xd4000001d2801168)
/* How far above the stack pointer a register of the interrupted code then lies. */
#define ARCH_SIGNAL_SLOT(number)                                                                   \
    (int32_t)(sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) +                         \
              (number) * sizeof(uint64_t))

/* Pointer authentication signs the high bits. */
static inline uint64_t arch_code_address(uint64_t return_address)
{
    return return_address & ((UINT64_C(1) << 48) - 1);
}

static inline void arch_read_context(const ucontext_t *context, uint64_t value[REGISTER_COUNT])
{
    for (int i = 0; i < REGISTER_SP; i++)
        value[i] = context->uc_mcontext.regs[i];
    value[REGISTER_SP] = context->uc_mcontext.sp;
    value[REGISTER_PC] = context->uc_mcontext.pc;
}
