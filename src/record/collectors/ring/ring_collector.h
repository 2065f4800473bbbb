/* Moves what the in-process sampler's rings hold into the ledger. */
#pragma once

#include "src/record/recorder/recorder.h"

struct drain;

struct drain *drain_new(struct ledger *ledger);

/* Empties every ring once, and frees those of dead threads. */
void drain_rings(struct drain *drain);

/* When a thread was last seen to do anything. May be called from any thread. */
uint64_t drain_last_activity_ns(const struct drain *drain);

/* How many processes still have a ring. */
uint32_t drain_process_count(const struct drain *drain);

void drain_free(struct drain *drain);
