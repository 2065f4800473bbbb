/* Starts a thread's interrupts. */
#pragma once

#include "sampler/handler/state.h"

/*
 * Arms each of the calling thread's counters at its `period`, through its event's source or else
 * its fallback. One that cannot be armed keeps a NULL `source`. `is_single_threaded` is as for
 * with_private_fds(). Every signal must be blocked.
 */
void arm_counters(struct sampled_thread *thread, bool is_single_threaded);
