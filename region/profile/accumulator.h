/*
 * Sums how far the threads' timers advance while it runs; each profile and channel has one. Every
 * start, stop or read of a running accumulator reads all the timers, and adds the change since the
 * last reading to each accumulator that runs. The threads do nothing for it, so any number of
 * accumulators cost them the same as one.
 *
 * Any thread may call these functions. An int is 0, or -1 from set_error() if memory runs out.
 */
#pragma once

#include "region/mark/control.h"
#include "region/profile/table.h"

struct accumulator {
    struct timer_table sum;
    struct timescale scale;
    bool is_running;
    struct trace *trace; /* Starts and stops with it. May be NULL. */
    struct accumulator *next;
};

/*
 * It starts stopped, and must not move until it is destroyed. Takes over `trace`, which is NULL or
 * comes from calloc().
 */
void accumulator_init(struct accumulator *accumulator, struct trace *trace);
void accumulator_destroy(struct accumulator *accumulator);

/* Starts or stops it. After a failure it is stopped. */
int accumulator_set_running(struct accumulator *accumulator, bool running);

/*
 * Adds the sums so far to `table`, sets *scale to convert their ticks, and then clears the sums if
 * asked. `table` and `scale` may be NULL.
 */
int accumulator_read(struct accumulator *accumulator, struct timer_table *table,
                     struct timescale *scale, bool clear);
