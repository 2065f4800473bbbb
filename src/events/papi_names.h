/* PAPI's names for events, as the launcher looks them up. */
#pragma once

#include "src/events/event.h"

/* Starts PAPI in this process, once. False, with the reason, if it has no counters to offer. */
bool papi_open(GError **error);

enum papi_name {
    PAPI_NAME_UNKNOWN,
    PAPI_NAME_UNUSABLE, /* *error says why. */
    PAPI_NAME_RESOLVED,
};

enum papi_name papi_resolve(const char *name, struct event *event, GError **error);

/* Appends every preset, and the CPU's native events, as strings to g_free(). */
void papi_list_names(GPtrArray *names);
