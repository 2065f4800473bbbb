/* What profiling took, as a run's totals give it. The launcher's budget and the reports share it.
 */
#pragma once

#include "format/recording.h"

enum overhead_part {
    /* These lie within the target's CPU time. */
    OVERHEAD_INTERRUPTS,
    OVERHEAD_HANDLER,
    OVERHEAD_SET_UP,
    OVERHEAD_SWITCHES,
    OVERHEAD_REFILL,
    /* These come on top of it. */
    OVERHEAD_LAUNCHER,
    OVERHEAD_BEFORE_AFTER,
    OVERHEAD_PART_COUNT,
};

/* Zeroed, it is that of no run. */
struct overhead {
    double ns[OVERHEAD_PART_COUNT];
};

/* Adds a run's. */
void overhead_add(struct overhead *sum, const struct recording_totals *totals, size_t event_count);

double overhead_total_ns(const struct overhead *overhead);

/* The CPU time of target and launcher together, of which the overhead is a share. */
double overhead_base_ns(const struct overhead *overhead, double target_cpu_ns);
