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
    bool is_releasing;

    bool dispatching;
    bool overflowed;
    char *tls; /* This thread's thread.papi_tls, from the start of arming until PAPI forgets it. */
};

extern THREAD_LOCAL struct papi_calls papi_calls;

/*
 * The loader's number for libpapi's thread-local storage. We provide that storage ourselves. The
 * loader may allocate in the handler after any dlopen(), and glibc can free its block twice if one
 * thread forks while another is reusing a stack.
 */
extern size_t papi_tls_module;

/* The loader's __tls_get_addr(), for the libraries of PAPI's components. No dispatch reaches it. */
void *papi_loaders_tls_get_addr(const void *index);

/* The handler that PAPI believes it has installed. */
extern void (*papi_signal_handler)(int, siginfo_t *, void *);

/* As struct papi_plugin's `dispatch`. */
bool papi_dispatch(int descriptor, ucontext_t *context);

/* For PAPI_overflow(). */
void papi_note_overflow(int event_set, void *address, long long vector, void *context);

/* Exports a function under the name of the C library's that it stands in for. */
#define STAND_IN(name) __asm__(name) __attribute__((visibility("default")))
