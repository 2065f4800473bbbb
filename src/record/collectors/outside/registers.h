/* The user registers in a perf sample. */
#pragma once

#include <asm/perf_regs.h>

#include "unwind/walk/walk.h"

/* For each DWARF register, perf's number. A sample lists them in the order of those. */
static inline int perf_register(int dwarf)
{
#if defined(__x86_64__)
    static const int numbers[REGISTER_COUNT] = {
        PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
        PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
        PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
        PERF_REG_X86_R15, PERF_REG_X86_IP,
    };
    return numbers[dwarf];
#else
    return dwarf;
#endif
}

static inline uint64_t perf_register_mask(void)
{
    uint64_t mask = 0;
    for (int dwarf = 0; dwarf < REGISTER_COUNT; dwarf++)
        mask |= UINT64_C(1) << perf_register(dwarf);
    return mask;
}

static inline void perf_read_registers(const uint64_t *listed, struct unwind_registers *registers)
{
    const uint64_t mask = perf_register_mask();
    for (int dwarf = 0; dwarf < REGISTER_COUNT; dwarf++)
        registers->value[dwarf] =
            listed[__builtin_popcountll(mask & ((UINT64_C(1) << perf_register(dwarf)) - 1))];
    unwind_start(registers);
}
