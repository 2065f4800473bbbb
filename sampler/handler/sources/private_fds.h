/* Opens descriptors where the program cannot see them. Signal-safe. */
#pragma once

#include "sampler/handler/state.h"

/*
 * Runs job(argument) in a short-lived task that shares the calling `thread`'s memory and thread-
 * local storage but has a descriptor table of its own, and returns once it has ended. So no other
 * thread sees a number taken, or closes one of ours, and a full table is no obstacle. With
 * `is_single_threaded` the caller vouches that the process has no other thread, and the job runs
 * here. The job closes what it opens. Every signal must be blocked. If the task cannot be started
 * the job never runs, so `argument` must start out as failed.
 */
void with_private_fds(struct sampled_thread *thread, bool is_single_threaded, void (*job)(void *),
                      void *argument);
