/* From the name that a user types to what the kernel and PAPI call that event. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "sampler/handler/encoding.h"

struct event {
    char name[256]; /* As we spell it. */
    char papi_name[256];
    bool named_by_papi; /* A preset or a native name, not one of perf's generic ones. */
    bool is_wall;       /* Sampled as CPU time, to which the launcher adds the waits. */
    struct event_encoding encoding;
};

/* An event that perf knows by the same name on every processor. */
struct generic_event {
    const char *name;
    const char *alias; /* Or NULL. */
    const char *papi_name;
    uint32_t perf_type;
    uint64_t perf_config;
    const char *description;
};

#define WALL_EVENT "wall"

/* Ends with an entry whose name is NULL. */
extern const struct generic_event GENERIC_EVENTS[];

/*
 * Fills in *event for `name`, whose letter case does not matter. The error suggests near names, or
 * says why the event cannot be sampled.
 */
bool event_resolve(const char *name, struct event *event, GError **error);

/* Whether it is a CPU clock, and so counts nanoseconds. */
bool event_is_time(const struct event *event);

/* Whether it needs one of the processor's counters. */
bool event_is_hardware(const struct event *event);
bool event_is_cycles(const struct event *event);

/* Whether it never occurs in user mode, as with context switches and tracepoints. */
bool event_is_only_in_kernel(const struct event *event);
