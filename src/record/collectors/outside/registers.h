/* The user registers in a perf sample. */
#pragma once

#include "unwind/arch/kernel.h"
#include "unwind/walk/walk.h"

/* The registers that a walk needs, for perf_event_attr's sample_regs_user. */
static inline uint64_t perf_register_mask(void)
{
    uint64_t mask = 0;
    for (int dwarf = 0; dwarf < REGISTER_COUNT; dwarf++)
        mask |= UINT64_C(1) << arch_perf_register(dwarf);
    return mask;
}

/* `listed` holds a sample's registers, one for each bit of that mask, in perf's order. */
static inline void perf_read_registers(const uint64_t *listed, struct unwind_registers *registers)
{
    const uint64_t mask = perf_register_mask();
    for (int dwarf = 0; dwarf < REGISTER_COUNT; dwarf++)
        registers->value[dwarf] =
            listed[__builtin_popcountll(mask & ((UINT64_C(1) << arch_perf_register(dwarf)) - 1))];
    unwind_start(registers);
}
