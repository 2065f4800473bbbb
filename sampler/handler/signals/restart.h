/* Puts right a system call that our signal has met outside any guard (see guard.h). */
#pragma once

#include "sampler/handler/sources/source.h"

/*
 * Changes the interrupt's context to what it would be without our signal, in two cases. If ours
 * made a call fail with EINTR, the call is made again, where the processor lets us tell which it
 * was. If one of the program's ended a call and ours came first, the kernel has gone by our
 * SA_RESTART, and the call is made to fail after all. A call from outside the C library sets
 * process.has_bare_calls, which stops the timers that would meet the next. It fills in
 * what the interrupt tells of calls.
 */
void repair_call(struct sampled_thread *thread, struct interrupt *interrupt);

/*
 * As one of the program's handlers starts; `restarts` is its SA_RESTART. It may make the call in
 * `context` fail, as repair_call() would have, had the signal come sooner. That may be NULL.
 */
void note_program_handler(struct sampled_thread *thread, ucontext_t *context, bool restarts);

/* A wrapper's call without a guard. It costs nothing, unless our signal does meet it. */
struct attempt {
    struct sampled_thread *thread; /* Or NULL. */
    uint32_t program_handlers_run;
    int saved_errno;
};

static inline struct attempt attempt_begin(void)
{
    struct sampled_thread *thread = this_thread;
    if (thread == NULL)
        return (struct attempt){NULL, 0, 0};
    thread->sampled_at_return = false;
    thread->wrapper_repeats = true;
    return (struct attempt){thread, thread->program_handlers_run, errno};
}

/* Whether our signal, and none of the program's, came as the call returned. */
static inline bool attempt_end(struct attempt attempt)
{
    struct sampled_thread *thread = attempt.thread;
    if (thread == NULL)
        return false;
    thread->wrapper_repeats = false;
    return thread->sampled_at_return &&
           thread->program_handlers_run == attempt.program_handlers_run && !is_sandboxed();
}
