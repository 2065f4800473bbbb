/* What this machine lets this user do. Call these before any thread is started: they fork. */
#pragma once

#include "src/record/events/event.h"

#define MACHINE_HAS_NO_COUNTERS                                                                    \
    "this machine offers no hardware counters (most virtual machines do not)"

/* Tests whether each part of the event can be opened for sampling. Returns 0 or the error number.
 */
int machine_try_event(const struct event *event, bool include_kernel);

/* False, with the cause and the remedy, if perf_event_open() is forbidden altogether. */
bool machine_allows_perf(GError **error);

/* Whether this user may count and sample in the kernel. */
bool machine_allows_kernel(void);

/* Whether this user can sample a hardware event. */
bool machine_has_counters(void);

/* True on a hybrid CPU, where each type of core has a PMU of its own. */
bool machine_has_unlike_cores(void);
