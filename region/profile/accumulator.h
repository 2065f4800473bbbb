/*
 * Sums what the threads' timers gain while it runs. The threads do nothing for it, so any number of
 * accumulators cost them the same as one. Any thread may call these; an int is 0, or -1 from
 * set_error().
 */
#pragma once

#include "region/mark/control.h"
#include "region/profile/table.h"

struct accumulator {
    struct table sum;
    struct timescale scale;
    bool is_running;
    struct trace *trace; /* Starts and stops with it. May be NULL. */
    struct accumulator *next;
};

void accumulator_init(struct accumulator *accumulator, struct trace *trace);
void accumulator_destroy(struct accumulator *accumulator);

int accumulator_set_running(struct accumulator *accumulator, bool running);

/* Adds the sums so far to `table` unless it is NULL, and then clears them if asked. */
int accumulator_read(struct accumulator *accumulator, struct table *table, struct timescale *scale,
                     bool clear);
