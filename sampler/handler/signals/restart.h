/*
 * A sample taken in a system call is delivered as the call returns. If a signal of the program's
 * has cut the call short, ours goes first, and the kernel decides whether to restart the call by
 * our flags. This puts that right. Signal-safe.
 */
#pragma once

#include "sampler/handler/state.h"

/* Set when a sample finds that a call has just failed with EINTR. */
extern THREAD_LOCAL volatile bool sampled_at_interruption;

/*
 * Changes a restart in the handler's `context` into EINTR, if that is what the program's pending
 * signal would have caused.
 */
void keep_interruption(ucontext_t *context);
