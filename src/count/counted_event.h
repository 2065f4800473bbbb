/* Maps an event's name to its terms, the perf events behind it, and their counts to its own. */
#pragma once

#include "src/record/events/papi_names.h"

struct counted_event {
    struct papi_definition parts; /* One of perf's own names has a single term. */
    bool is_time;
    bool is_hardware;
};

/*
 * Fills in *counted, and sets *error unless the result is PAPI_NAME_RESOLVED. PAPI's names count
 * user code, as in PAPI, unless a modifier says otherwise. perf's include the kernel where this
 * user may count there, unless `only_user`.
 */
enum papi_name counted_event_find(const char *name, bool only_user, struct counted_event *counted,
                                  GError **error);

bool counted_event_includes_kernel(const struct counted_event *counted);

/*
 * The event's count, given one for each of its terms. NAN if there is none, as after a division by
 * zero.
 */
double counted_event_evaluate(const struct counted_event *counted, const double *terms);
