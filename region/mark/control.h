/*
 * What is recording in this process. Threads learn of a change from the epoch, at their next
 * annotation; only then do they take the lock, which is never held for long.
 *
 * With no launcher, profile or channel, annotations are ignored. While all that exist are stopped,
 * regions are followed but not timed, so that a start finds those that are open.
 */
#pragma once

#include "region/stream/stream.h"

/* A tracing channel's streams. It lasts until the channel and every thread have let go. */
struct trace {
    struct stream_set streams;
    bool is_running;
    bool is_closed;
    size_t holders;
    struct trace *next;
};

struct control {
    _Alignas(64) _Atomic uint64_t epoch;
    _Atomic uint64_t timed_since;
    /* A session ends when an annotation is ignored: what was open then can no longer be matched. */
    _Atomic uint64_t session;
    _Atomic uint64_t session_ended; /* The time. */
    bool uses_counter;
    struct instant start;

    /* Under the lock. */
    size_t watchers;
    size_t running_watchers;
    struct trace *traces;
};

extern struct control control __attribute__((visibility("hidden")));

/* Looks for the launcher and sets up the clock, the first time. */
void control_init(void);

void control_lock(void);
void control_unlock(void);

/* By this thread. Its annotations are then ignored: they come from a malloc() that we called. */
bool control_is_held(void);

/* Count profiles and channels, and those that are started. `trace` may be NULL. */
void control_add_watcher(struct trace *trace);
void control_remove_watcher(struct trace *trace);
void control_set_running(struct trace *trace, bool running);

/* These need the lock. The first ends the session if nothing watches. */
bool control_is_watched(void);
void trace_release(struct trace *trace);

/* The test that the macros make. */
static inline bool control_is_tracking(void)
{
    return __atomic_load_n(&prof_tracking_, __ATOMIC_RELAXED) != 0;
}

static inline uint64_t control_now(void)
{
    return clock_ticks(control.uses_counter);
}

struct timescale control_timescale(void);
