#include "sampler/wrap/guard/guarded.h"

#include "sampler/handler/signals/masks.h"

long call_guarded(struct sampled_thread *thread, void *function, long arguments[ARGUMENT_COUNT],
                  int mask_index)
{
    sigset_t mask;
    if (thread != NULL && mask_index != NO_MASK && arguments[mask_index] != 0) {
        sigemptyset(&mask);
        *bits_of(&mask) = *(const signal_bits *)arguments[mask_index] | signal_bit(process.signal);
        arguments[mask_index] = (long)&mask;
    }
    const void *outer_function = thread != NULL ? guard_begin(function) : NULL;
    const long result = ((any_function *)function)(arguments[0], arguments[1], arguments[2],
                                                   arguments[3], arguments[4], arguments[5]);
    if (thread != NULL)
        guard_end(thread, outer_function);
    return result;
}
