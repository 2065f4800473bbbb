/* A perf event that lives by its mapping alone: what `perf` and `papi` share.
 * Signal-safe. */
#pragma once

#include "sampler/handler/sources/source.h"

/*
 * Opens counter->attr for `thread` at counter->period, and maps counter->mapping_size bytes of it,
 * in place of counter->mapping if there is one. `is_single_threaded` is as for with_private_fds().
 * On failure the counter has no mapping.
 */
bool perf_buffer_open(struct sampled_thread *thread, struct thread_counter *counter,
                      bool is_single_threaded);

/* Ends the event. Harmless if there is none. */
void perf_buffer_close(struct sampled_thread *thread, struct thread_counter *counter);

/* Opens it anew: without a descriptor there is no other way to change its period. */
bool perf_buffer_set_period(struct sampled_thread *thread, struct thread_counter *counter);

/* Consumes the records that the kernel has written since the last call, and sums them up. */
struct overflow perf_buffer_read(struct thread_counter *counter);
