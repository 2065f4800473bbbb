/* A thread's life under the sampler. Not signal-safe unless it says so. */
#pragma once

#include "sampler/handler/state.h"

/* Once, before the rest. */
void threads_initialise(const char *program);

/* Maps a zeroed struct sampled_thread, with its stacks below it. NULL if that fails. */
struct sampled_thread *thread_allocate(void);
void thread_free(struct sampled_thread *thread);

/*
 * Starts sampling the calling thread, until it ends. Its CPU time since `accounted_ns` counts as
 * start-up. `is_single_threaded`: the process has no other thread.
 */
void thread_begin(struct sampled_thread *thread, uint64_t accounted_ns, bool is_single_threaded);

/* In a forked child: the thread's counters, timers and ring were its parent's. */
void thread_restart_after_fork(struct sampled_thread *thread);

/* Accounts for the calling thread's CPU time so far. Does nothing in a vfork child. Signal-safe. */
void thread_account(void);

/* The same; it also stops the interrupts, leaves none pending, and returns that time (or 0). */
uint64_t thread_stop(void);

/* The same, just before an exec. */
uint64_t thread_stop_for_exec(void);

/* Undoes either. */
void thread_resume(void);

/* Reports that the calling thread has stopped for good. Makes no system call. */
void thread_note_unarmed(void);
