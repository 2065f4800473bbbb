/* Tries a source in a real program under the real sampler, because only a trial tells. */
#pragma once

#include <glib.h>

#include "sampler/handler/protocol.h"

struct trial_result {
    bool works;
    uint64_t interrupt_cost_ns; /* What one takes from the target, outside our handler. */
    uint64_t switch_cost_ns;    /* See trial_switch_cost(). */
    uint64_t per_cpu_second;    /* How fast a steady event counts; else 0. */
};

/*
 * A `steady` event (time, cycles) has to interrupt; any other only has to start. False only if
 * the trial itself could not be run.
 */
bool trial_event(const struct event_config *event, bool may_use_sigtrap, bool steady,
                 struct trial_result *result, GError **error);

/* What the event adds to each of the target's context switches, at that period. */
uint64_t trial_switch_cost(const struct trial_result *trial, const struct event_config *event,
                           uint64_t period);

/* Whether the first event interrupts work_exercise() at its threshold. */
bool trial_overflows(const struct sampler_config *config);

/* False if the events cannot all be armed in one thread. */
bool trial_together(const struct sampler_config *config, GError **error);
