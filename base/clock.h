/* Reads the system's clocks, in nanoseconds. Needs libc alone. */
#pragma once

#include "base/handler/nanoseconds.h"

/* Returns 0 if there is no such clock. */
static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

/* CLOCK_MONOTONIC, which samples are stamped with. */
static inline uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* The time between two of the kernel's scheduler ticks. */
static inline uint64_t kernel_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return timespec_ns(tick);
}
