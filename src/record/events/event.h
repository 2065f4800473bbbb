/* An event to sample: from the name that a user types to what the kernel and PAPI call it. */
#pragma once

#include "src/record/events/definition.h"

struct event {
    char name[EVENT_NAME_SIZE];      /* As we spell it, with its modifiers. */
    char papi_name[EVENT_NAME_SIZE]; /* "" if PAPI cannot sample just this. */
    bool named_by_papi;              /* A preset or a native name, which PAPI can sample. */
    bool is_wall; /* Sampled as CPU time, to which the launcher adds the waits. */
    struct event_encoding encoding;
};

/* Splits a list at its commas, but not at those between a PMU's slashes. To g_strfreev(). */
char **event_split_list(const char *list);

/*
 * Fills in *event for any name that event_define() takes. The error suggests near names, or says
 * why the event cannot be sampled.
 */
bool event_resolve(const char *name, struct event *event, GError **error);

/* False, with the cause and the remedy, if the event has no papi_name. */
bool event_check_papi_can_sample(const struct event *event, GError **error);

/* Whether both count the same thing in the same way, however they are spelt. Ignores is_wall. */
bool event_is_same(const struct event *left, const struct event *right);

/* Whether it counts cycles in user mode, and so advances steadily while a program computes. */
bool event_is_cycles(const struct event *event);

/* As for its encoding. */
bool event_is_time(const struct event *event);
bool event_is_hardware(const struct event *event);
bool event_is_only_in_kernel(const struct event *event);
