/* --max-overhead: chooses periods that keep sampling within a share of the target's CPU time. */
#pragma once

#include "src/record/events/plan.h"

/* Sets the periods to start with, and plan->budget. Does nothing if the request has no budget. */
void budget_plan(const struct request *request, struct plan *plan);

/* The stats at the last adjustment. Zero at first. */
struct budget {
    uint64_t interrupts[MAX_EVENTS], handler_ns[MAX_EVENTS];
};

/*
 * Adapts each of `periods` to what samples have cost since the last adjustment; `sums` are the
 * run's stats so far. A sample weighs as much as the period that it ends, so a change does not skew
 * the profile.
 */
void budget_follow(struct budget *budget, const struct plan *plan, const struct event_stats *sums,
                   _Atomic uint64_t *periods);
