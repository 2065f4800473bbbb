/* Puts right a system call that our signal has met outside any guard (see guard.h). */
#pragma once

#include "sampler/handler/state.h"

/* Set when our signal comes as a call returns, and so may have ended it early. */
extern THREAD_LOCAL volatile bool sampled_at_return;

/*
 * Changes the handler's `context` to what it would be without our signal, in two cases. If ours
 * ended a wait with EINTR, the call is made again, where the processor lets us tell which it was.
 * If one of the program's ended a call and ours came first, the kernel has gone by our SA_RESTART,
 * and the call is made to fail after all. A call from outside the C library sets
 * process.has_bare_calls, which stops the sources that would meet the next. Returns whether the
 * signal cut into a call.
 */
bool repair_call(struct sampled_thread *thread, ucontext_t *context);
