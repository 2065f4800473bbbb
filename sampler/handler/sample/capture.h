/* Puts the interrupted stack into the thread's ring. Signal-safe. */
#pragma once

#include "sampler/handler/state.h"

/*
 * Walks the stack of the calling `thread` from the signal's `context`. The sample is of the run's
 * event number `event`, weighs `weight` in that event's units, and was taken at `time_ns` on
 * CLOCK_MONOTONIC. Unless `leaf` is 0, that address stands for the innermost frame. False if the
 * ring has no room for it.
 */
bool capture_sample(struct sampled_thread *thread, const ucontext_t *context, uint32_t event,
                    uint64_t weight, uint64_t time_ns, uint64_t leaf);
