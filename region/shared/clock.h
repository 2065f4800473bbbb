/* The clock of regions: the processor's counter where it is steady, else CLOCK_MONOTONIC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/clock.h"
#include "unwind/arch/ticks.h"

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

/* Without `use_counter`, a tick is a nanosecond of CLOCK_MONOTONIC. */
static inline uint64_t clock_ticks(bool use_counter)
{
    return __builtin_expect(use_counter, 1) ? arch_ticks() : clock_ns(CLOCK_MONOTONIC);
}

/* Reads both clocks, as nearly at the same moment as it can. */
struct instant clock_instant(bool use_counter);

/* The origin is `later`. If either clock has not advanced, a tick counts as a nanosecond. */
struct timescale timescale_between(struct instant earlier, struct instant later);

/* Converts a length of time to nanoseconds, at most INT64_MAX. */
static inline uint64_t timescale_duration(const struct timescale *scale, uint64_t ticks)
{
    const double ns = (double)ticks * scale->ns_per_tick + 0.5;
    return ns < 0x1p63 ? (uint64_t)ns : INT64_MAX;
}

/* Converts a moment, as clock_ticks() gave it, to CLOCK_MONOTONIC. */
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
