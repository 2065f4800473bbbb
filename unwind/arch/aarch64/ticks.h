/* unwind/arch/ticks.h says what this has to define. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t arch_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* The architecture requires it. */
static inline bool arch_ticks_are_steady(void)
{
    return true;
}
