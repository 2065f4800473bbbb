/* A perf event that lives by its mapping alone: what `perf` and `papi` share.
 * Signal-safe. */
#pragma once

#include "sampler/handler/sources/source.h"

/*
 * Opens counter->attr for the thread and maps counter->mapping_size bytes of it, in place of
 * counter->mapping if there is one. On failure the counter has no mapping.
 */
bool perf_buffer_open(struct sampled_thread *thread, struct thread_counter *counter,
                      bool is_single_threaded);

void perf_buffer_close(struct thread_counter *counter);
bool perf_buffer_set_period(struct sampled_thread *thread, struct thread_counter *counter);

/* Takes the records that the kernel has written since the last call. */
struct overflow perf_buffer_read(struct thread_counter *counter);
