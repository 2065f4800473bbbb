/* Runs a workload at every threshold in turn, with an undisturbed slice between any two. */
#pragma once

#include "base/json.h"
#include "src/sweep/runner.h"

struct sweep {
    struct workload workload;
    const struct plan *plans; /* The same event, through each source. */
    size_t plan_count;
    bool has_one_threshold; /* That of the plans. */
    double seconds;         /* To take in all, unless three runs of a command take longer. */
};

/* The result of `bench throttle`, but for its advice. Call it before any thread is started. */
json_t *sweep_run(struct sweep *sweep, GError **error);
