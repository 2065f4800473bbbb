/* A thread's life under the sampler. Not signal-safe unless it says so. */
#pragma once

#include "sampler/setup/block.h"

/*
 * Once, before the rest. `program` is the name that this process's stacks stand under; it is
 * copied. `module` is the program's number.
 */
void threads_initialise(const char *program, uint32_t module);

struct thread_start {
    uint64_t accounted_ns;   /* The thread's CPU time from here on counts as start-up, */
    struct moment own_since; /* and from here on as the profiler's. */
    bool is_single_threaded, is_forked;
};

/*
 * Starts sampling the calling thread, and takes over `thread` until it ends. If it gets no ring or
 * counter it runs unsampled, and is counted.
 */
void thread_begin(struct sampled_thread *thread, struct thread_start start);

/* In a forked child, with every signal blocked: gives the thread counters and a ring of its own. */
void thread_restart_after_fork(struct sampled_thread *thread);

/*
 * Gives a weight to the calling thread's CPU time so far. Does nothing in a vfork child. Signal-
 * safe.
 */
void thread_account(void);

/*
 * Likewise, and stops its interrupts, leaving none pending. Returns that CPU time in nanoseconds; 0
 * if the thread is not sampled.
 */
uint64_t thread_stop(void);

/* Likewise, just before an exec, after which the kernel is to free the ring. */
uint64_t thread_stop_for_exec(void);

/* Undoes either stop, as when the exec has failed. */
void thread_resume(void);

/* Before the calling thread gives up a right that arming may need. */
void thread_arm_if_deferred(void);

/* Sets process.is_sandboxed, waits until no thread is in the sampler, and stops all counters. */
void threads_stop_for_good(void);

/* After that, and once no signal is pending: waits until the other threads have left the handler.
 */
void threads_await_handlers(void);

/* If `address` is in the memory that the sampler maps for a thread, where that ends; else 0. */
uint64_t thread_block_end(uint64_t address);
