#pragma once

/*
 * Gives the kernel the program's own actions, and the calling thread's own mask, and sets
 * process.signal to 0. No counter may be running.
 */
void signals_release(void);

/* Undoes that, with `signal` as ours. The process must have no other thread. */
void signals_take(int signal);
