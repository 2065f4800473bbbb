/* What an event's name stands for, whether it is then counted or sampled. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "sampler/handler/encoding.h"

#define WALL_EVENT "wall"

enum {
    EVENT_NAME_SIZE = 256,
    EVENT_MOST_TERMS = 12,
};

/* One of the kernel's events, or a formula over several, as some of PAPI's presets are. */
struct event_definition {
    char name[EVENT_NAME_SIZE];      /* As we spell it, with its modifiers. */
    char papi_name[EVENT_NAME_SIZE]; /* "" if PAPI cannot sample just this. */
    bool is_papi_spelling;           /* A preset or a native name, not one of perf's. */
    size_t term_count;
    struct event_encoding terms[EVENT_MOST_TERMS];
    const char *term_names[EVENT_MOST_TERMS + 1]; /* PAPI's. Ends with NULL; never freed. */
    char formula[256];                            /* In postfix, as in "N0|N1|-|". */
};

enum event_lookup {
    EVENT_UNKNOWN,  /* No event has that name. */
    EVENT_INVALID,  /* Its terms or modifiers are malformed, or cannot be honoured. */
    EVENT_UNUSABLE, /* This machine cannot count it. */
    EVENT_FOUND,
};

/*
 * Fills in *definition with all that `name` says, or sets *error. The name is a generic one of
 * perf's, a raw code (r01c2), a PMU with terms (cpu/event=0x3c/), a preset or a native name; any
 * may have modifiers. On a hybrid CPU it covers every type of core, unless it names one.
 */
enum event_lookup event_define(const char *name, struct event_definition *definition,
                               GError **error);

/* Whether it is a CPU clock, and so counts nanoseconds. */
bool encoding_is_time(const struct event_encoding *encoding);

/* Whether it needs one of the processor's counters. */
bool encoding_is_hardware(const struct event_encoding *encoding);

/* Whether it never counts in user mode: context switches, tracepoints, or anything with :k. */
bool encoding_is_only_in_kernel(const struct event_encoding *encoding);

/* Whether it has that perf type and config, whatever its modifiers. */
bool encoding_is(const struct event_encoding *encoding, uint32_t type, uint64_t config);
