/*
 * The process-wide state that decides what an annotation does. It depends on the consumers of
 * annotations: the launcher, profiles and channels. Each change raises the epoch. Threads notice
 * that at their next annotation; only then do they take the lock, which is never held for long.
 *
 * With no consumer, tracking is disabled and annotations are ignored. While all that exist are
 * stopped, regions are tracked but not timed, so that a start finds those that are open.
 */
#pragma once

#include "region/stream/stream.h"

/* A tracing channel's streams. The channel and each thread that writes to it hold a reference. */
struct trace {
    struct stream_set streams;
    bool is_running;
    bool is_closed; /* The channel was destroyed, so threads should release it. */
    size_t references;
    struct trace *next;
};

struct control {
    _Alignas(64) _Atomic uint64_t epoch;
    _Atomic uint64_t timed_since; /* When timing last started, in ticks. */
    /*
     * How often tracking has been disabled, and when it last was. Ends are missed from then on, so
     * what a thread had open at the time is stale and must be dropped.
     */
    _Atomic uint64_t disable_count;
    _Atomic uint64_t disabled_at; /* The time. */
    bool uses_counter;            /* The argument for clock_ticks(). */
    struct instant start;

    /* Under the lock. */
    size_t consumers;
    size_t running_consumers;
    struct trace *traces;
};

extern struct control control __attribute__((visibility("hidden")));

/* Looks for the launcher and sets up the clock. Only the first call does anything. */
void control_init(void);

void control_lock(void);
void control_unlock(void);

/*
 * Whether this thread holds the lock or is in control_init(). Its annotations must then be ignored:
 * they come from a malloc() that we called, and would deadlock.
 */
bool control_is_held(void);

/*
 * Count profiles and channels, and those of them that are started. Each takes the lock. `trace` is
 * NULL except for a tracing channel. It comes from calloc(), and once added is freed by the last
 * trace_release(). Stop a consumer before removing it, which releases the channel's reference.
 */
void control_add_consumer(struct trace *trace);
void control_remove_consumer(struct trace *trace);
void control_set_running(struct trace *trace, bool running);

/* Disables tracking if there is no consumer, and returns whether there is one. Needs the lock. */
bool control_update_tracking(void);

/* Drops a reference, and frees the trace with the last. Needs the lock. */
void trace_release(struct trace *trace);

/* The test that the macros make. */
static inline bool control_is_tracking(void)
{
    return __atomic_load_n(&prof_tracking_, __ATOMIC_RELAXED) != 0;
}

/* In ticks. */
static inline uint64_t control_now(void)
{
    return clock_ticks(control.uses_counter);
}

/* Converts ticks at the rate measured from control_init() until now. */
struct timescale control_timescale(void);
