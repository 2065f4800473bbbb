/* The program's handlers for signals other than ours are entered through one function of ours. */
#pragma once

#include "sampler/handler/signals/onstack.h"

/* What we changed in the action of each signal. */
extern struct program_handler {
    signal_handler *handler; /* If the real one is enter_program_handler(). */
    bool lacks_siginfo, wants_altstack, restarts;
    signal_bits paired_mask; /* What the stand-in means in its sa_mask; 0 for itself. */
} program_handlers[NSIG];

signal_handler enter_program_handler;
