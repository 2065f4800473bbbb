/* Decides, by trial, which source and period each event gets. */
#pragma once

#include "src/record/events/event.h"
#include "src/record/events/request.h"

struct planned_event {
    struct event event;
    const char *reason;         /* Why this event and source; never freed. */
    bool may_count_kernel;      /* Where it is sampled from outside. */
    uint64_t period;            /* The first: the threshold, unless that would cost too much. */
    uint64_t interrupt_cost_ns; /* As in struct trial_result. */
};

struct plan {
    struct sampler_config config;
    struct planned_event events[MAX_EVENTS]; /* Indexed like config.events. */
    double budget; /* The share of CPU time that sampling may take; 0 for any. */
    bool from_outside, has_kernel_frames;
};

/* As sampler_config.defers_cpu_timers, on which the stacks of kernel time depend. */
bool plan_defers_cpu_timers(void);

/* Whether an event occurs in the kernel, and this one cannot signal that without harm. */
bool plan_needs_outside(const struct request *request);

/*
 * Fills in *plan. `program` is the path of the target, or NULL. An event or source that the request
 * names is never swapped for another: if it cannot work, the error says why and what to do. Call
 * this before any thread is started.
 */
bool plan_make(const struct request *request, const char *program, struct plan *plan,
               GError **error);
