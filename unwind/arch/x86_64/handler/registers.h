/* unwind/arch/handler/registers.h says what this has to define. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17,
};

enum {
    ARCH_RED_ZONE = 128,
    ARCH_SAVED_COUNT = 5,
};

static const uint8_t ARCH_SAVED_REGISTERS[ARCH_SAVED_COUNT] = {3, 12, 13, 14, 15};

static inline uint64_t arch_code_address(uint64_t return_address)
{
    return return_address;
}

static inline void arch_read_context(const ucontext_t *context, uint64_t value[REGISTER_COUNT])
{
    static const uint8_t slot[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    for (int i = 0; i < REGISTER_COUNT; i++)
        value[i] = (uint64_t)context->uc_mcontext.gregs[slot[i]];
}
