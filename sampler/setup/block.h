/* The memory that the sampler maps for a thread: its struct, and two stacks below that. */
#pragma once

#include "sampler/handler/state.h"

/* Returns a struct that is zeroed up to its counters; NULL if none can be mapped. */
struct sampled_thread *thread_allocate(void);

/* For one that nothing uses any more, not even as an alternate stack. */
void thread_free(struct sampled_thread *thread);

/* If `address` is in a spare block or one of the `count` of `in_use`, where that ends; else 0. */
uint64_t block_end(struct sampled_thread *_Atomic *in_use, size_t count, uint64_t address);
