/* Steady work that counts its own events, so that a recording of it has a known total. */
#pragma once

#include "src/count/counted_event.h"

struct self_count {
    uint32_t tid; /* Of a thread that did nothing but the work. */
    double count;
};

/*
 * Works for `seconds` of CPU time in a new thread, which has ended on return. A clock is read
 * without perf, so it works wherever timers do.
 */
bool self_count_run(const struct counted_event *counted, double seconds, struct self_count *result,
                    GError **error);
