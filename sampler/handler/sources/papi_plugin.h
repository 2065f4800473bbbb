/*
 * The library that holds PAPI. It is loaded only when an event needs it, into a link namespace of
 * its own: PAPI then has its own allocator and errno, and never meets a PAPI that the target uses.
 */
#pragma once

#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sampler/handler/state.h"

#define PAPI_PLUGIN_FILE "libprof-sample-papi.so"
#define PAPI_PLUGIN_SYMBOL "prof_sample_papi_plugin"

struct papi_counter {
    const char *name;
    int threshold;

    /* Filled in: the perf event opened for it, unpinned and in no group. Unmapping it ends it. */
    struct perf_event_attr attr;
    int descriptor; /* The number that PAPI knows it by. It is already closed. */
    void *mapping;
    size_t mapping_size;
};

/* Only `dispatch` may be called by two threads at once, or during a fork. */
struct papi_plugin {
    /*
     * Arms PAPI_overflow() on `count` counters for `thread`, whose thread-local storage this runs
     * with, to send `signal`. False, with nothing left open, unless all were armed.
     */
    bool (*start)(struct sampled_thread *thread, int signal, struct papi_counter *counters,
                  size_t count);

    /*
     * Runs PAPI's signal handler for the counter with that `descriptor`, in the signal's `context`.
     * True if that called our overflow handler. Signal-safe.
     */
    bool (*dispatch)(int descriptor, ucontext_t *context);

    /* Frees what PAPI keeps for this thread, without touching its counters. */
    void (*release_thread)(void);
};
