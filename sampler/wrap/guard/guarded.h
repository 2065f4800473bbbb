/*
 * Wrappers that put a guard (see handler/signals/guard.h) around another library's function. They
 * pass on six registers whatever its parameters, which are all integers and pointers.
 */
#pragma once

#include "sampler/handler/signals/guard.h"
#include "sampler/setup/interpose.h"

enum {
    ARGUMENT_COUNT = 6,
    NO_MASK = -1,
};

#define PARAMETERS long a, long b, long c, long d, long e, long f
#define ARGUMENTS a, b, c, d, e, f

typedef long any_function(PARAMETERS);

/*
 * Calls `function` and returns its result, under a guard unless `thread` is NULL. If the function
 * waits with a signal mask of the caller's, `mask_index` tells which argument that is.
 */
long call_guarded(struct sampled_thread *thread, void *function, long arguments[ARGUMENT_COUNT],
                  int mask_index);

/* Begins the definition of a wrapper for `name`, which may use NEXT_ANY(name). */
#define WRAPPER(name)                                                                              \
    WRAPS(name);                                                                                   \
    EXPORT long wrapper_of_##name(PARAMETERS) __asm__(#name);                                      \
    long wrapper_of_##name(PARAMETERS)

#define NEXT_ANY(name) ((any_function *)wrap_next(&wrapped_##name))
