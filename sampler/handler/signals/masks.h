/*
 * Our signal is not really blocked when the program blocks it. SIGSTKFLT, which Linux never sends,
 * is blocked in its stead, so the kernel and the C library carry the program's wish through
 * handlers, siglongjmp(), context switches and forks. Signal-safe.
 */
#pragma once

#include "sampler/handler/state.h"

static inline signal_bits *bits_of(const sigset_t *set)
{
    return (signal_bits *)set;
}

static inline signal_bits stand_in_bit(void)
{
    return signal_bit(SIGSTKFLT);
}

/* Our signal and its stand-in. */
static inline signal_bits paired_bits(void)
{
    return signal_bit(process.signal) | stand_in_bit();
}

/* What to really block when the program asks for `mask`. */
static inline signal_bits real_mask(signal_bits mask)
{
    return mask & paired_bits() ? (mask & ~paired_bits()) | stand_in_bit() : mask;
}

/* The calling thread's mask as the program believes it to be, given the real one. */
signal_bits program_mask(signal_bits real);

/* Notes which of the pair the stand-in means in this thread. Returns real_mask(mask). */
signal_bits adopt_program_mask(signal_bits mask);
