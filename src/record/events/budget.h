/* --max-overhead: chooses periods that keep the whole overhead within a share of the CPU time. */
#pragma once

#include "format/overhead.h"
#include "src/record/events/plan.h"

/* Sets the periods to start with, and plan->budget. Does nothing if the request has no budget. */
void budget_plan(const struct request *request, struct plan *plan);

/* For each event: its stats at the last look, and what a sample cost before that. Zero at first. */
struct budget {
    uint64_t interrupts[MAX_EVENTS], by_rate_ns[MAX_EVENTS];
    double sample_ns[MAX_EVENTS];
};

/*
 * Adapts `periods` to what samples have cost of late, and to what all other overhead has left of
 * the budget. `sums`, `totals` and the target's `cpu_ns` are the run's so far. A sample weighs as
 * much as the period that it ends, so a change does not skew the profile.
 */
void budget_follow(struct budget *budget, const struct plan *plan, const struct event_stats *sums,
                   const struct recording_totals *totals, uint64_t cpu_ns,
                   _Atomic uint64_t *periods);
