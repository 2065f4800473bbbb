/*
 * Our signal is really always handled by us and never blocked. These keep up the program's own
 * view of it, and give the program the instances that are its own. Signal-safe.
 */
#pragma once

#include "sampler/handler/syscall.h"
#include "sampler/state.h"

static inline signal_bits *bits_of(const sigset_t *set)
{
    return (signal_bits *)set;
}

/* The calling thread's mask as the program believes it to be, given the real one. */
signal_bits program_mask(signal_bits real);

/* Notes that the program now believes the calling thread's mask to be `mask`. */
void set_program_mask(signal_bits mask);

/* Installs our handler, with those flags of process.program_action that the kernel acts on. */
void install_handler(void);

/* Does with the signal what the kernel would have done without us. */
void deliver_foreign_signal(int number, siginfo_t *info, ucontext_t *context);
