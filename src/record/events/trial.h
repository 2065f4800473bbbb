/*
 * Tries a source in a small program under the real sampler. An event that opens may still never
 * interrupt, and what an interrupt costs depends on the machine.
 */
#pragma once

#include <glib.h>

#include "sampler/handler/protocol.h"

struct trial_result {
    bool works;
    uint64_t interrupt_cost_ns; /* The target's time for one interrupt, less our handler's. */
    uint64_t signal_cost_ns;    /* The part of that which any signal takes. */
    uint64_t switch_cost_ns;    /* As in struct event_config. */
    uint64_t per_cpu_second;    /* How fast cycles count. Meaningless for other events. */
};

/*
 * Fills in *result. To work, a `steady` perf event (time, cycles) has to interrupt; any other,
 * and a timer, only has to start. False only if the trial itself could not be run.
 */
bool trial_event(const struct event_config *event, bool may_use_sigtrap, bool steady,
                 struct trial_result *result, GError **error);

/* Whether the first event interrupts work_exercise() at its threshold. */
bool trial_overflows(const struct sampler_config *config);

/* Fails if the events cannot all be armed in one thread. */
bool trial_together(const struct sampler_config *config, GError **error);

/* What it takes to block a signal and unblock it again. */
uint64_t trial_guard_cost(void);
