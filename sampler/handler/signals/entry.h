#pragma once

#include "sampler/handler/state.h"

/* The one signal handler, for every source. It runs with all signals blocked. */
void handle_signal(int number, siginfo_t *info, void *context);
