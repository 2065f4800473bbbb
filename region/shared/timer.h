/*
 * The running figures of one region path in one thread. A visit is the time from one begin to its
 * end. That thread writes them; another thread or process may read them at any time, even after the
 * writer was killed half-way. No figure depends on another, so all accesses are relaxed.
 *
 * A begin subtracts the time from `elapsed` and an end adds it, so a reader that finds the timer
 * open adds the present time to get the total. The flags are in the low bits of the same word: one
 * load gives the sum and its state, with no lock.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "format/recording.h"
#include "region/shared/clock.h"

#define LOAD(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define STORE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)

enum {
    MAX_DEPTH = 1024, /* Of a thread's regions, and of its attributes. */
    MAX_TEXT = 4095,  /* Bytes of a name, kind, key or value. */
};

enum {
    REGION_TIMER_OPEN = 1,
    REGION_TIMER_UNTIMED = 2, /* The open visit began while no clock was read. */
    REGION_TIMER_TICK = 4,    /* One tick in `elapsed`, above the flags. */
};

/* Starts zeroed. */
struct region_timer {
    /* REGION_TIMER_TICK x (ticks of ended visits - start of the open one), plus the flags. */
    _Atomic uint64_t elapsed;
    _Atomic uint64_t visits;
    _Atomic uint64_t shortest_inverted; /* So that 0 is "none yet", as for the longest. */
    _Atomic uint64_t longest;
};

/* What a timer showed, or the difference of two such readings. In ticks. */
struct timer_reading {
    uint64_t ticks;
    uint64_t visits;
    uint64_t shortest_inverted;
    uint64_t longest;
};

static inline void region_timer_open(struct region_timer *timer, uint64_t now)
{
    STORE(timer->elapsed, LOAD(timer->elapsed) - REGION_TIMER_TICK * now + REGION_TIMER_OPEN);
    STORE(timer->visits, LOAD(timer->visits) + 1);
}

/* Updates the shortest and longest with a visit of `length` ticks. */
static inline void region_timer_note_visit(struct region_timer *timer, uint64_t length)
{
    if (~length > LOAD(timer->shortest_inverted))
        STORE(timer->shortest_inverted, ~length);
    if (length > LOAD(timer->longest))
        STORE(timer->longest, length);
}

static inline void region_timer_close(struct region_timer *timer, uint64_t now)
{
    STORE(timer->elapsed, LOAD(timer->elapsed) + REGION_TIMER_TICK * now - REGION_TIMER_OPEN);
}

/* For a begin while nothing is timing. It is not counted in `visits`. */
static inline void region_timer_open_untimed(struct region_timer *timer)
{
    STORE(timer->elapsed, LOAD(timer->elapsed) + REGION_TIMER_OPEN + REGION_TIMER_UNTIMED);
}

/* `length` is the ticks of the visit that passed after timing started, if it did. */
static inline void region_timer_close_untimed(struct region_timer *timer, uint64_t length)
{
    STORE(timer->elapsed, LOAD(timer->elapsed) + REGION_TIMER_TICK * length - REGION_TIMER_OPEN -
                              REGION_TIMER_UNTIMED);
}

static inline bool region_timer_is_open(const struct region_timer *timer)
{
    return LOAD(timer->elapsed) & REGION_TIMER_OPEN;
}

/*
 * The total, with an open visit counted up to `now`; an untimed one counts from `timed_since`. If
 * the visit began after `now` the total is too low, and may be negative as an int64_t.
 */
static inline uint64_t region_timer_ticks(const struct region_timer *timer, uint64_t now,
                                          uint64_t timed_since)
{
    uint64_t elapsed = LOAD(timer->elapsed);
    if (elapsed & REGION_TIMER_OPEN)
        elapsed += REGION_TIMER_TICK * (elapsed & REGION_TIMER_UNTIMED ? now - timed_since : now);
    return (uint64_t)((int64_t)(elapsed & -(uint64_t)REGION_TIMER_TICK) / REGION_TIMER_TICK);
}

static inline uint64_t at_least(uint64_t value, uint64_t floor)
{
    return value > floor ? value : floor;
}

static inline uint64_t at_most(uint64_t value, uint64_t ceiling)
{
    return value < ceiling ? value : ceiling;
}

/*
 * Converts to nanoseconds; the caller fills in the thread and region. A visit that is open, or was
 * cut by a stop, is in the total but not in the extremes, so these are adjusted to enclose the
 * mean.
 */
static inline struct recording_region_times timer_reading_times(const struct timer_reading *reading,
                                                                const struct timescale *scale)
{
    const uint64_t mean = reading->ticks / at_least(reading->visits, 1);
    const uint64_t shortest =
        reading->visits <= 1 ? mean : at_most(~reading->shortest_inverted, mean);
    const uint64_t longest = at_most(at_least(reading->longest, mean), reading->ticks);
    return (struct recording_region_times){
        .visits = reading->visits,
        .inclusive_ns = timescale_duration(scale, reading->ticks),
        .shortest_ns = timescale_duration(scale, shortest),
        .longest_ns = timescale_duration(scale, longest),
    };
}
