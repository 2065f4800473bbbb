/* Turns overflows into weights, so that all of a thread's time is given to something. */
#pragma once

#include "sampler/handler/sources/source.h"

/* Sets the period to arm with, from the launcher's. Signal-safe, as are the rest. */
void meter_reset_period(struct meter *meter, uint64_t now_ns);

/* Returns the weight of the sample to take, which may be 0. Tallies any remainders. */
uint64_t meter_weigh(struct meter *meter, struct overflow overflow, uint64_t now_ns);

/* Tallies weight that has no stack. */
void meter_add_remainder(struct meter *meter, enum remainder cause, uint64_t weight);

/* Gives the thread's CPU time that has no weight yet, up to `cpu_ns`, to `cause`. */
void meter_settle(struct meter *meter, enum remainder cause, uint64_t cpu_ns);

/* Silences an armed meter, or ends that. The time in between counts as unarmed. */
void meter_set_resting(struct thread *thread, struct meter *meter, bool resting);

/* After a sample: backs off, follows a rate, takes up a new period, or moves to the timer. */
void meter_pace(struct thread *thread, struct meter *meter, uint64_t now_ns);
