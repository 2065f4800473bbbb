/* What one of our signals does. `thread` is always the calling thread's, and has a ring. */
#pragma once

#include "sampler/handler/sources/source.h"

/*
 * Takes a sample for each of the thread's counters that has overflowed, and sets
 * interrupt->time_ns. A sample that cannot be stored is counted as lost.
 */
void sample_thread(struct sampled_thread *thread, struct interrupt *interrupt);

/* Copies the thread's name to its ring. */
void refresh_thread_name(struct sampled_thread *thread);
