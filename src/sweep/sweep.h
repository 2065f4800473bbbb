/*
 * Measures a workload at a series of thresholds. Each round runs one slice at every threshold, with
 * a baseline slice, which has no interrupts, between any two. A slice is compared only with the
 * baselines next to it, so that drift in the machine's speed cancels out. Rounds repeat until the
 * time is up.
 */
#pragma once

#include "base/json.h"
#include "src/sweep/runner.h"

struct sweep {
    struct workload workload;
    const struct plan *plans; /* The same event, through each source. */
    size_t plan_count;
    bool has_one_threshold; /* Measure only the plans' own threshold. */
    double seconds;         /* The time to take in all, unless three rounds need longer. */
};

/*
 * Returns the result of `bench throttle` without its advice; the caller owns it. It may switch
 * sweep->workload to mixed work, to get enough events. Call it before any thread is started.
 */
json_t *sweep_run(struct sweep *sweep, GError **error);
