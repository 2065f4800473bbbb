/* The clock of regions: the processor's counter where it is steady, else CLOCK_MONOTONIC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/clock.h"

/* A reading of both clocks. Two of them give the counter's rate, with no wait to calibrate it. */
struct instant {
    uint64_t ticks;
    uint64_t ns;
};

/* Turns ticks into CLOCK_MONOTONIC nanoseconds. */
struct timescale {
    struct instant origin;
    double ns_per_tick;
};

static inline uint64_t clock_counter(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static inline uint64_t clock_ticks(bool use_counter)
{
    return __builtin_expect(use_counter, 1) ? clock_counter() : clock_ns(CLOCK_MONOTONIC);
}

/* Whether the counter runs at one rate, and in step on all processors. Reads a file. */
bool clock_counter_is_steady(void);

struct instant clock_instant(bool use_counter);

struct timescale timescale_between(struct instant earlier, struct instant later);

static inline uint64_t timescale_duration(const struct timescale *scale, uint64_t ticks)
{
    const double ns = (double)ticks * scale->ns_per_tick + 0.5;
    return ns < 0x1p63 ? (uint64_t)ns : INT64_MAX;
}

static inline uint64_t timescale_time(const struct timescale *scale, uint64_t ticks)
{
    return ticks >= scale->origin.ticks
               ? scale->origin.ns + timescale_duration(scale, ticks - scale->origin.ticks)
               : scale->origin.ns - timescale_duration(scale, scale->origin.ticks - ticks);
}

static inline double timescale_seconds(const struct timescale *scale, uint64_t ticks)
{
    return (double)ticks * scale->ns_per_tick / 1e9;
}
