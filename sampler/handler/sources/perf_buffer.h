/* A perf event that lives by its mapping alone: what `perf` and `papi` share. Signal-safe. */
#pragma once

#include "sampler/handler/sources/source.h"

/*
 * Opens meter->attr for the thread and maps meter->mapping_size bytes of it, in place of
 * meter->mapping if there is one. On failure the meter has no mapping.
 */
bool counter_open(struct thread *thread, struct meter *meter, bool alone);

void counter_close(struct meter *meter);
bool counter_retune(struct thread *thread, struct meter *meter);

/* Takes the records that the kernel has written since the last call. */
struct overflow counter_read_records(struct meter *meter);
