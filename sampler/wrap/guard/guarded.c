#include "sampler/wrap/guard/guarded.h"

#include "sampler/handler/signals/masks.h"

long call_guarded(struct sampled_thread *thread, void *function,
                  const long arguments[ARGUMENT_COUNT], int mask_index)
{
    any_function *const call = function;
    if (thread == NULL)
        return call(SPREAD(arguments));
    long given[ARGUMENT_COUNT] = {SPREAD(arguments)};
    sigset_t mask;
    if (mask_index != NO_MASK && given[mask_index] != 0) {
        sigemptyset(&mask);
        *bits_of(&mask) = *(const signal_bits *)given[mask_index] | signal_bit(process.signal);
        given[mask_index] = (long)&mask;
    }
    const void *outer_function = guard_begin(function);
    const long result = call(SPREAD(given));
    guard_end(thread, outer_function);
    return result;
}
