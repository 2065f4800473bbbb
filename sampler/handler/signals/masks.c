#include "sampler/handler/signals/masks.h"

/* The one of the pair that the program has left unblocked, if it blocks the other. */
static THREAD_LOCAL signal_bits not_meant;

signal_bits program_mask(signal_bits real)
{
    return real & stand_in_bit() ? (real & ~stand_in_bit()) | (paired_bits() & ~not_meant) : real;
}

signal_bits adopt_program_mask(signal_bits mask)
{
    const signal_bits left_out = mask & paired_bits() ? paired_bits() & ~mask : 0;
    if (left_out != not_meant && is_own_process())
        not_meant = left_out;
    return real_mask(mask);
}
