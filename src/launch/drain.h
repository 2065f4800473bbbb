/* Moves what the rings hold into the recording, and keeps the run's totals. */
#pragma once

#include "report/recording/writer.h"
#include "src/events/plan.h"
#include "src/launch/session.h"

struct drain;

/* `start_ns` is the time that the recording counts from. `only_region` may be NULL. */
struct drain *drain_new(struct session *session, const struct plan *plan, struct writer *writer,
                        uint64_t start_ns, const char *only_region);

/* Empties every ring once, and frees those of dead threads. True while there is code to learn. */
bool drain_rings(struct drain *drain);

/* When a thread was last seen to do anything. May be called from any thread. */
uint64_t drain_last_activity_ns(const struct drain *drain);

/* Fills in what the rings tell of totals->events, paused_cpu_ns and processes_left_running. */
void drain_update_totals(struct drain *drain, struct recording_totals *totals);

/* Records the tree's CPU time that no thread accounted for, under the target's name. */
void drain_add_unprofiled(struct drain *drain, uint64_t tree_cpu_ns, uint32_t pid,
                          const char *program);

bool drain_saw_only_region(const struct drain *drain);

void drain_free(struct drain *drain);
