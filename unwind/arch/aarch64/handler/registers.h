/* unwind/arch/handler/registers.h says what this has to define. */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum {
    REGISTER_FP = 29,
    REGISTER_LINK = 30,
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
};

enum {
    ARCH_RED_ZONE = 0,
    ARCH_SAVED_COUNT = 11,
};

static const uint8_t ARCH_SAVED_REGISTERS[ARCH_SAVED_COUNT] = {19, 20, 21, 22, 23,           24,
                                                               25, 26, 27, 28, REGISTER_LINK};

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
