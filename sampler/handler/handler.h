#pragma once

#include "sampler/handler/state.h"

/* The one signal handler, for every source. It runs with all signals blocked. */
void handle_signal(int number, siginfo_t *info, void *context);

/* Stops the thread's interrupts. Signal-safe. */
void disarm_meters(struct thread *thread);

/* Copies the calling thread's name to its ring. Signal-safe. */
void refresh_thread_name(struct thread *thread);
