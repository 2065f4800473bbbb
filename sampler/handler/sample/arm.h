/* Starts and stops a thread's counters. `thread` is the calling thread's, and has a ring. */
#pragma once

#include "sampler/handler/sources/source.h"

/* PAPI reads the time-stamp counter, and does not survive an allocation that fails. */
static inline bool is_papi_unsafe(void)
{
    return process.forbids_tsc || process.locks_memory || process.has_filter;
}

/* Notes that `source` has just started the counter. */
void counter_set_armed(struct sampled_thread *thread, struct thread_counter *counter,
                       enum source_id source);

/*
 * With every signal blocked: arms the counters that PAPI has not, each through the best source that
 * its event allows. One that none can arm is counted.
 */
void arm_counters(struct sampled_thread *thread, bool is_single_threaded);

/*
 * Stops the thread's interrupts. One that is already pending still arrives. Another thread may call
 * this while `thread` is not busy.
 */
void disarm_counters(struct sampled_thread *thread);
