/* Fixed units of work to measure with. Only the C library is needed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"

/*
 * A unit: 1,000 multiplications and additions, each waiting for the one before, so that its speed
 * does not depend on where the code or the data lie.
 */
static inline __attribute__((always_inline)) void work_floating_point(void)
{
    static const volatile double half = 0.5;
    const double factor = half;
    double value = factor;
    for (int i = 0; i < 1000; i++)
        value = value * factor + 1;
    __asm__ volatile("" : : "g"(value));
}

/* The memory of one thread's mixed work. */
struct work_area {
    uint8_t *bytes;
    size_t size;
    uint64_t random_state;
};

/* `size` is a power of two. Aborts if there is no memory. Free it with work_area_free(). */
struct work_area work_area_new(size_t size);
void work_area_free(const struct work_area *area);

/* A unit with something for most counters: arithmetic, misses and mispredictions. */
void work_mixed(struct work_area *area);

/* The same, and a page fault. */
void work_faulting(struct work_area *area);

/* A few milliseconds of work_faulting(), with sleeps and migrations, so that most events occur. */
void work_exercise(void);

/* Keeps the calling thread on one of the processors that it may use; `index` wraps round. */
void work_pin(unsigned index);

/* Sorts the `count` timings, and returns the middle one; 0 if there are none. */
uint64_t work_median(uint64_t *values, size_t count);
