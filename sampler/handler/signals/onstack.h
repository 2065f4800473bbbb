/*
 * The kernel knows only our alternate stack, since the program's may be small, or freed by now.
 * The program's SA_ONSTACK handlers start on ours and move to theirs. Signal-safe.
 */
#pragma once

#include "sampler/handler/state.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

static inline bool stack_holds(stack_t stack, uintptr_t address)
{
    return address - (uintptr_t)stack.ss_sp < stack.ss_size;
}

/* Whether `handler` lies in a module with Go's runtime. */
bool is_go_code(signal_handler *handler);

/* Whether a handler with these sa_flags should be called through the function below. */
bool wants_own_altstack(signal_handler *handler, int flags);

/*
 * From a handler on our alternate stack: calls handler(number, info, context) on the program's, or
 * right here if it has none. Samples go on meanwhile, in a free part of ours.
 */
void call_on_program_altstack(signal_handler *handler, int number, siginfo_t *info,
                              ucontext_t *context);
