/* PAPI's names for events, as the launcher looks them up. */
#pragma once

#include "src/record/events/definition.h"

/* Starts PAPI in this process, once. False, with the reason, if it has no counters to offer. */
bool papi_open(GError **error);

/*
 * False if PAPI needs the libpthread of a glibc before 2.34. A second copy of that, in PAPI's link
 * namespace, would take over the target's thread cancellation, setuid() and thread-local storage.
 */
bool papi_can_enter_target(void);

/* After papi_open(): the index of the component that counts on the CPU. */
int papi_cpu_component(void);

/* Whether the name has the form of a preset's, in any letter case. */
bool papi_is_preset(const char *name);

/*
 * Looks up a preset or a native name, starting PAPI if need be, and fills in *definition. A native
 * name may have libpfm4's unit masks and modifiers. *error is not set for EVENT_UNKNOWN.
 */
enum event_lookup papi_define(const char *name, struct event_definition *definition,
                              GError **error);

enum papi_kind {
    PAPI_KIND_PRESET,
    PAPI_KIND_NATIVE,
    PAPI_KIND_MASK, /* A native event with one of its unit masks. */
};

/* The strings last only for the call. */
typedef void papi_visitor(const char *name, const char *description, enum papi_kind kind,
                          void *context);

/* Visits the events of each kind up to `last`; none if PAPI does not work here. */
void papi_visit_events(enum papi_kind last, papi_visitor *visitor, void *context);

/* Appends every preset, and the CPU's native events, as strings to g_free(). */
void papi_list_names(GPtrArray *names);
