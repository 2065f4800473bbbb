/* PAPI's names for events, as the launcher looks them up. */
#pragma once

#include <linux/perf_event.h>

#include "src/record/events/event.h"

/* Starts PAPI in this process, once. False, with the reason, if it has no counters to offer. */
bool papi_open(GError **error);

/* After papi_open(): the index of the component that counts on the CPU. */
int papi_cpu_component(void);

enum papi_name {
    PAPI_NAME_UNKNOWN,  /* *error is not set. */
    PAPI_NAME_UNUSABLE, /* *error says why. */
    PAPI_NAME_RESOLVED,
};

enum {
    PAPI_MOST_TERMS = 12
};

/* What PAPI counts for a name: one native event, or a formula over several. */
struct papi_definition {
    char name[256];
    size_t term_count;
    const char *term_names[PAPI_MOST_TERMS + 1]; /* Ends with NULL; never freed. */
    struct perf_event_attr terms[PAPI_MOST_TERMS];
    char formula[256]; /* In postfix, as in "N0|N1|-|". */
};

/* Looks up a preset or native name, starting PAPI if need be, and fills in *definition. */
enum papi_name papi_define(const char *name, struct papi_definition *definition, GError **error);

/* Likewise, but fills in *event for sampling. A name with several terms is unusable for that. */
enum papi_name papi_resolve(const char *name, struct event *event, GError **error);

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
