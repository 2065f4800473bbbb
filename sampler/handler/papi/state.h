/* What PAPI asks of the system, as the plugin's stand-ins for those calls see it. */
#pragma once

#include "sampler/handler/sources/papi_plugin.h"
#include "sampler/handler/state.h"

struct papi_calls {
    /* While arming: whom the counters are for, and the group that PAPI has opened last. */
    pid_t tid;
    int signal;
    struct papi_counter *counters;
    size_t capacity, opened;

    /* The descriptors and mappings that PAPI remembers are gone, and may be the program's now. */
    bool forgetting;

    bool dispatching;
    bool overflowed;
    char *papi_tls; /* This thread's block of libpapi's thread-local storage. */
};

extern THREAD_LOCAL struct papi_calls papi_calls;

enum {
    PAPI_TLS_ROOM = 192
};

/* libpapi's thread-local storage. `module` is the loader's number for it; 0 if it does not fit. */
extern struct papi_tls {
    size_t module;
    const void *initial;
    size_t initial_size;
} papi_tls;

/* The handler that PAPI believes it has installed. */
extern void (*papi_signal_handler)(int, siginfo_t *, void *);
