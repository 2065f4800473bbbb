/* Puts the interrupted stack into the thread's ring. Signal-safe. */
#pragma once

#include "sampler/handler/state.h"

/* False if the ring has no room for it. */
bool capture_sample(struct sampled_thread *thread, const ucontext_t *context, uint32_t event,
                    uint64_t weight, uint64_t time_ns);
