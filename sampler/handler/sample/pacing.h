/*
 * Chooses each counter's period. The launcher publishes a base period. A thread lengthens its own
 * from there if its interrupts come too close together or cost too much, judged over a window of
 * interrupts, and shortens it again when they no longer do. A sample weighs the period that it
 * ends, so none of this skews the profile.
 *
 * `thread` is the calling thread's and `counter` one of its own. `now_ns` is CLOCK_MONOTONIC.
 */
#pragma once

#include "sampler/handler/sources/source.h"

/* Sets the period to arm with, from the launcher's, and starts a new window. Arms nothing. */
void counter_reset_period(struct thread_counter *counter, uint64_t now_ns);

/*
 * After a sample: takes up a new period if one is due, and calls counter_choose_source(). If the
 * source refuses the period, the counter ends up disarmed, which its statistics show.
 */
void counter_adapt_period(struct sampled_thread *thread, struct thread_counter *counter,
                          uint64_t now_ns);

/* Moves a clock to the timer source, or back, by what context switches have lately cost. */
void counter_choose_source(struct sampled_thread *thread, struct thread_counter *counter);

/*
 * Counts as overhead what the event has added to the thread's context switches since the last call,
 * and returns the part that a timer would spare. The call before arming only sets the starting
 * point.
 */
uint64_t counter_charge_switches(struct thread_counter *counter);

/* Silences an armed counter, or ends that. The time in between counts as unarmed. */
void counter_set_suspended(struct sampled_thread *thread, struct thread_counter *counter,
                           bool suspended);
