/* What one of our signals does. `thread` is always the calling thread's, and has a ring. */
#pragma once

#include "sampler/handler/state.h"

/*
 * Takes a sample for each of the thread's counters that has overflowed. `info` and `context` are
 * the signal's. A sample that cannot be stored is counted as lost.
 */
void sample_thread(struct sampled_thread *thread, const siginfo_t *info, ucontext_t *context);

/* Stops the thread's interrupts. One that is already pending still arrives. */
void disarm_counters(struct sampled_thread *thread);

/* Copies the thread's name to its ring. */
void refresh_thread_name(struct sampled_thread *thread);
