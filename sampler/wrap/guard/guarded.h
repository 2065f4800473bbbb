/*
 * Wrappers that put a guard (see handler/signals/guard.h) around another library's function. They
 * pass on six registers whatever its parameters, which are all integers and pointers.
 */
#pragma once

#include "sampler/handler/signals/guard.h"
#include "sampler/handler/signals/restart.h"
#include "sampler/setup/interpose.h"

enum {
    ARGUMENT_COUNT = 6,
    NO_MASK = -1,
};

#define PARAMETERS long a, long b, long c, long d, long e, long f
#define ARGUMENTS a, b, c, d, e, f
#define SPREAD(list) (list)[0], (list)[1], (list)[2], (list)[3], (list)[4], (list)[5]

typedef long any_function(PARAMETERS);

/*
 * Calls `function` and returns its result, under a guard unless `thread` is NULL. If the function
 * waits with a signal mask of the caller's, `mask_index` tells which argument that is.
 */
long call_guarded(struct sampled_thread *thread, void *function,
                  const long arguments[ARGUMENT_COUNT], int mask_index);

/* Whether our signal alone made the attempt fail with EINTR. If so, errno is put back. */
static inline bool attempt_was_interrupted(struct attempt attempt, long result)
{
    if (!attempt_end(attempt) || (int)result != -1 || errno != EINTR)
        return false;
    errno = attempt.saved_errno;
    return true;
}

/*
 * Attempts `function`, and calls it again under a guard if our signal made it fail. *was_met tells
 * whether that came as the call returned, and so may have left a transfer short.
 */
__attribute__((always_inline)) static inline long
call_repeating(any_function *function, long arguments[ARGUMENT_COUNT], bool *was_met)
{
    for (struct sampled_thread *guarded = NULL;; guarded = thread_to_guard()) {
        const struct attempt attempt = attempt_begin();
        /* Each frame between the program and a call that sleeps costs a mispredicted return. */
        const long result = guarded == NULL ? function(SPREAD(arguments))
                                            : call_guarded(guarded, function, arguments, NO_MASK);
        if (!attempt_was_interrupted(attempt, result)) {
            *was_met = attempt_end(attempt);
            return result;
        }
    }
}

/* Begins the definition of a wrapper for `name`, which may use NEXT_ANY(name). */
#define WRAPPER(name)                                                                              \
    WRAPS(name);                                                                                   \
    EXPORT long wrapper_of_##name(PARAMETERS) __asm__(#name);                                      \
    long wrapper_of_##name(PARAMETERS)

/* The same for a function that only the C library of that version, or a later one, has. */
#define WRAPPER_SINCE(name, version)                                                               \
    WRAPS(name);                                                                                   \
    EXPORT long wrapper_of_##name(PARAMETERS);                                                     \
    EXPORT_VERSION(wrapper_of_##name, name, version);                                              \
    long wrapper_of_##name(PARAMETERS)

#define NEXT_ANY(name) ((any_function *)wrap_next(&wrapped_##name))

/* Defines a wrapper that does no more than call_repeating(). */
#define REPEATS(name)                                                                              \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return call_repeating(NEXT_ANY(name), (long[]){ARGUMENTS}, &(bool){false});                \
    }
