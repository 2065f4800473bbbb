/* An event to count: the perf events behind it, and how their counts give its own. */
#pragma once

#include "src/record/events/definition.h"

struct counted_event {
    struct event_definition definition; /* Every term has its modes set. */
    bool is_time;
    bool is_hardware;
    bool has_one_mode_by_name; /* Its name says user mode alone, or the kernel alone. */
};

/*
 * Fills in *counted, and sets *error unless the result is EVENT_FOUND. Where no modifier says
 * otherwise, PAPI's names count user code, as in PAPI, and perf's include the kernel if this user
 * may count there, unless `only_user`.
 */
enum event_lookup counted_event_find(const char *name, bool only_user,
                                     struct counted_event *counted, GError **error);

bool counted_event_includes_kernel(const struct counted_event *counted);

/* Whether it counts on just one of a hybrid CPU's types of core. */
bool counted_event_has_one_core_type(const struct counted_event *counted);

/*
 * The event's count, given one for each of its terms. NAN if there is none, as after a division by
 * zero.
 */
double counted_event_evaluate(const struct counted_event *counted, const double *terms);
