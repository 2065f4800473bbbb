/*
 * The off-processor part of `-e wall`. The scheduler's figures tell exactly how long each thread
 * was blocked, and looking at it from time to time tells where. No sleeper is ever signalled.
 */
#pragma once

#include "src/record/recorder/recorder.h"

struct waits;

/* False, with the remedy, if this user cannot look at threads so. `pid` is 0 for our children. */
bool waits_check(uint32_t pid, GError **error);

/* Follows every thread that is added to the ledger from now on. */
struct waits *waits_new(struct ledger *ledger, uint32_t event);

/* Looks at the threads that are due, or with `at_all` at each. Returns how soon to call again.
 * `paused_ns` is how long recording has been off so far. */
uint64_t waits_collect(struct waits *waits, uint64_t paused_ns, bool at_all);

void waits_free(struct waits *waits);
