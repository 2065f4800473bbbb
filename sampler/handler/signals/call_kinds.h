/* How system calls take a signal, by their numbers. See signal(7). */
#pragma once

#include <stdbool.h>

/* Those that SA_RESTART restarts, unless they have done part of their work. Futex is left out. */
bool is_restartable_call(long number);

/* The waits that fail with EINTR whatever SA_RESTART says. They can simply be made again. */
bool is_wait_call(long number);

/* A futex call that waits is of the first kind, or of the second if it has a timeout. */
bool is_futex_wait(long long operation);
