/* The figures of one threshold, from its slices and the undisturbed ones around them. */
#pragma once

#include "base/json.h"
#include "src/sweep/runner.h"

struct turn {
    struct slice slice;
    double baseline; /* Work per second without interrupts, just before and after. */
};

struct threshold_turns {
    uint64_t threshold;
    bool is_time;
    /* As in a command, where each turn leaves part of a period uncounted. */
    bool restarts_each_turn;
    GArray *turns;
};

/*
 * A row of `bench throttle`. `reference` ran at a moderate rate; it is NULL for a clock, whose rate
 * is known. `baseline` is the work per second of all undisturbed slices.
 */
json_t *threshold_describe(const struct threshold_turns *rung,
                           const struct threshold_turns *reference, double baseline);

/* Fills `thresholds`, an array of uint64_t, with the 1-2-5 steps from `highest` down to `lowest`.
 */
void threshold_steps(double highest, double lowest, GArray *thresholds);
