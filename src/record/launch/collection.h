/* The launcher's second thread: it runs every collector while the first waits for the target. */
#pragma once

#include "src/record/recorder/recorder.h"

struct collection;

/* Makes the collectors that the plan needs. Borrows `recorder` until collection_free(). */
struct collection *collection_new(struct recorder *recorder);

/* Has each collector start on `pid`, as struct collector's `follow` says. */
bool collection_follow(struct collection *collection, uint32_t pid, GError **error);

/* Starts the thread. Until collection_finish(), no other may use the recorder or its writer. */
void collection_start(struct collection *collection);

/*
 * Ends the thread, takes in what is left, and writes and returns the last totals. `totals` holds
 * the target's times and status. `target` names it, in case none of its threads was ever seen.
 */
struct recording_totals collection_finish(struct collection *collection,
                                          struct recording_totals totals, uint64_t context_switches,
                                          const struct recording_thread *target);

void collection_free(struct collection *collection);
