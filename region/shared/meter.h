/*
 * The running figures of one region path in one thread. That thread writes them; another thread or
 * process may read them at any time, even after the writer was killed half-way. No figure depends
 * on another, so all accesses are relaxed.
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
    METER_OPEN = 1,
    METER_UNTIMED = 2, /* The open visit began while no clock was read. */
    METER_TICK = 4,
};

/* Starts zeroed. */
struct meter {
    /* METER_TICK x (the ticks of ended visits - the start of an open one), plus the flags. */
    _Atomic uint64_t elapsed;
    _Atomic uint64_t visits;
    _Atomic uint64_t shortest_inverted; /* So that 0 is "none yet", as for the longest. */
    _Atomic uint64_t longest;
};

/* What a meter showed, or the difference of two such readings. In ticks. */
struct reading {
    uint64_t ticks;
    uint64_t visits;
    uint64_t shortest_inverted;
    uint64_t longest;
};

static inline void meter_open(struct meter *meter, uint64_t now)
{
    STORE(meter->elapsed, LOAD(meter->elapsed) - METER_TICK * now + METER_OPEN);
    STORE(meter->visits, LOAD(meter->visits) + 1);
}

static inline void meter_note_visit(struct meter *meter, uint64_t length)
{
    if (~length > LOAD(meter->shortest_inverted))
        STORE(meter->shortest_inverted, ~length);
    if (length > LOAD(meter->longest))
        STORE(meter->longest, length);
}

static inline void meter_close(struct meter *meter, uint64_t now)
{
    STORE(meter->elapsed, LOAD(meter->elapsed) + METER_TICK * now - METER_OPEN);
}

static inline void meter_open_untimed(struct meter *meter)
{
    STORE(meter->elapsed, LOAD(meter->elapsed) + METER_OPEN + METER_UNTIMED);
}

static inline void meter_close_untimed(struct meter *meter, uint64_t length)
{
    STORE(meter->elapsed, LOAD(meter->elapsed) + METER_TICK * length - METER_OPEN - METER_UNTIMED);
}

static inline bool meter_is_open(const struct meter *meter)
{
    return LOAD(meter->elapsed) & METER_OPEN;
}

/* Counts an open visit up to `now`; an untimed one counts from `timed_since`. */
static inline uint64_t meter_ticks(const struct meter *meter, uint64_t now, uint64_t timed_since)
{
    uint64_t elapsed = LOAD(meter->elapsed);
    if (elapsed & METER_OPEN)
        elapsed += METER_TICK * (elapsed & METER_UNTIMED ? now - timed_since : now);
    return (uint64_t)((int64_t)(elapsed & -(uint64_t)METER_TICK) / METER_TICK);
}

static inline uint64_t at_least(uint64_t value, uint64_t floor)
{
    return value > floor ? value : floor;
}

static inline uint64_t at_most(uint64_t value, uint64_t ceiling)
{
    return value < ceiling ? value : ceiling;
}

/* A visit that is open, or was cut by a stop, is in the total but not in the extremes. */
static inline struct recording_region_times reading_times(const struct reading *reading,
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
