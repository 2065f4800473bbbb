/*
 * Keeps our signal from ending the program's system calls, by one rule: it is never pending and
 * unblocked while the thread is in a call that it could cut short.
 *
 * Most sources keep that rule by themselves, since they signal from user mode only, or on the
 * return to it. But a hardware counter's skid can carry an overflow into a call; a call that waits
 * on io_uring, or is stopped and continued, takes a signal that was held for its return; and the
 * fine timer fires in sleeps. So sampler/wrap/calls/ blocks the signal across each call of the C
 * library that could suffer. A sample that falls due meanwhile is taken as the call returns, and
 * belongs to it. restart.h deals with the calls that pass by the C library.
 */
#pragma once

#include "sampler/handler/state.h"

/* The calling thread, if its calls are to be guarded; else NULL. */
static inline struct sampled_thread *thread_to_guard(void)
{
    struct sampled_thread *thread = this_thread;
    return thread != NULL && thread->armed && !is_sandboxed() && can_guard_calls() ? thread : NULL;
}

/* Likewise, but NULL too unless a source can send its signal in the middle of any system call. */
static inline struct sampled_thread *thread_signalled_in_kernel(void)
{
    struct sampled_thread *thread = thread_to_guard();
    return thread != NULL && thread->is_signalled_in_kernel ? thread : NULL;
}

/* Blocks our signal for a call of `function`. Returns what to pass to guard_end(). */
const void *guard_begin(const void *function);

/* Unblocks it. Keeps errno. */
void guard_end(struct sampled_thread *thread, const void *outer_function);

/* As one of the program's handlers starts: it is sampled even if it interrupts a guarded call. */
void guard_enter_handler(void);
