/*
 * Keeps our signal from ending the program's system calls.
 *
 * Most sources signal from user mode only, or on the return to it. But a hardware counter's skid
 * can carry an overflow into a call; a call that waits on io_uring, or is stopped and continued,
 * takes a signal that was held for its return; and the fine timer fires in sleeps. Against all of
 * those there is the guard: the signal is blocked across a call. A sample that falls due meanwhile
 * is taken as the call returns, and belongs to it.
 *
 * A guard costs two system calls. So sampler/wrap/calls/ first attempts a frequent call without
 * one, and only finishes it under a guard if our signal has cut it short. restart.h has that, and
 * deals with the calls that pass by the wrappers.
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
