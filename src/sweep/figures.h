/* Works out one threshold's overhead and throttling from the slices that were run at it. */
#pragma once

#include "base/json.h"
#include "src/sweep/runner.h"

/* One slice at the threshold, and the speed to compare it with. */
struct turn {
    struct slice slice;
    double baseline; /* Work per second without interrupts, just before and after. */
};

/* All that was measured at one threshold. */
struct threshold_turns {
    uint64_t threshold;
    bool is_time; /* The event is a clock, and the threshold is in nanoseconds. */
    /* Each turn is a new process, so the part of a period at its end gives no interrupt. */
    bool restarts_each_turn;
    GArray *turns; /* struct turn; at least one. */
};

/*
 * Returns a new row of `bench throttle`. Throttling is measured against the event's rate in
 * `reference`, whose interrupts were too rare to be throttled. That is NULL for a clock, whose rate
 * is known. `baseline` is the work per second of all slices without interrupts.
 */
json_t *threshold_describe(const struct threshold_turns *measured,
                           const struct threshold_turns *reference, double baseline);

/* Appends the 1-2-5 steps from `highest` down to `lowest` to `thresholds`, an array of uint64_t. */
void threshold_steps(double highest, double lowest, GArray *thresholds);
