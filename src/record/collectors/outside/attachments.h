/*
 * A tap is the run's events opened on one thread, for each processor. The kernel hands them down
 * to every thread and process that it starts, and closes them when we end, however that happens.
 */
#pragma once

#include "src/record/collectors/outside/cpu_buffers.h"
#include "src/record/events/plan.h"

struct taps;

/* What an id in a record stands for. */
struct tapped_event {
    uint32_t tid; /* The thread that was tapped. */
    uint32_t event;
    uint64_t fixed_period; /* 0 if the kernel adapts it; each sample then has its own. */
};

struct taps *taps_new(const struct plan *plan, const struct cpu_buffers *buffers);

/* Returns 0 or the error number. With `from_next_exec`, only programs exec'd later are sampled. */
int taps_add(struct taps *taps, uint32_t tid, bool from_next_exec);

bool taps_has(const struct taps *taps, uint32_t tid);

/* NULL for an id that is none of ours. */
const struct tapped_event *taps_find(const struct taps *taps, uint64_t id);

/* Closes those whose threads have all ended. Read their last records first. */
void taps_find_ended(struct taps *taps);
void taps_close_ended(struct taps *taps);

/* How long the buffers can be left alone. */
uint64_t taps_patience_ns(const struct taps *taps);

void taps_free(struct taps *taps);
