/*
 * Sampling with nothing of ours in the target: the kernel copies registers and stack on each
 * overflow, and we unwind the copy at once.
 */
#pragma once

#include "src/record/recorder/recorder.h"

struct outside;

/* Opens nothing until it is needed. */
struct outside *outside_new(struct ledger *ledger);

/* Samples whatever this thread's later children exec, and all that those start. */
bool outside_follow_children(struct outside *outside, GError **error);

/* Samples a running process, and all that it starts from now on. */
bool outside_attach(struct outside *outside, uint32_t pid, GError **error);

/*
 * Takes in what the kernel has recorded, and attaches to the processes that the in-process sampler
 * could not follow. Returns how soon, at the latest, to call again.
 */
uint64_t outside_collect(struct outside *outside);

uint32_t outside_process_count(const struct outside *outside);

/* Leaves every process as it was. */
void outside_free(struct outside *outside);
