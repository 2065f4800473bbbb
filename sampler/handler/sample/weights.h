/*
 * Turns overflows into weights, so that all of a thread's time is given to something.
 *
 * A count's weight is its period times the overflows that the source saw. Where events take turns
 * with a hardware counter, that is scaled up by the time in which this one had none; after a long
 * gap the estimate is a remainder, since the program may have been anywhere meanwhile.
 *
 * For a clock the overflows are not enough: it skips the periods that pass in the kernel, and
 * signals that are pending together arrive as one. So each clock keeps `accounted_ns`, the part of
 * the thread's CPU time that has been given a weight. When more than a period and a half may have
 * passed since the last sample, the thread's CPU clock tells how many periods are really due. The
 * sample gets those that the source saw. The rest were throttled as far as the source says so, and
 * else go to kernel_time.h. What is left at the thread's end is its tail.
 *
 * `counter` belongs to the calling thread. While recording is paused, all weight counts as paused.
 */
#pragma once

#include "sampler/handler/sources/source.h"

/*
 * Returns the weight of the sample to take for `overflow`, which may be 0, and counts any
 * remainders. `now_ns` is CLOCK_MONOTONIC.
 */
uint64_t counter_weigh(struct sampled_thread *thread, struct thread_counter *counter,
                       struct overflow overflow, uint64_t now_ns);

/* Counts `weight`, in the event's units, as having no stack because of `cause`. */
void counter_add_remainder(struct thread_counter *counter, enum remainder cause, uint64_t weight);

/* Gives to `cause` the thread's CPU time that has no weight yet. `cpu_ns` is its CPU clock. */
void counter_account_until(struct thread_counter *counter, enum remainder cause, uint64_t cpu_ns);

/* Likewise for each of the thread's counters. */
void thread_account_until(struct sampled_thread *thread, enum remainder cause, uint64_t cpu_ns);

/*
 * The thread has done only our own work since `start`, up to which its time has been accounted
 * for. Counts that as overhead, and returns the time on its CPU clock.
 */
uint64_t thread_account_set_up(struct sampled_thread *thread, struct moment start);
