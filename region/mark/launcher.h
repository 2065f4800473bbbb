/* The library's side of a run under prof-sample. Without a launcher, these do nothing. */
#pragma once

#include "region/mark/thread.h"

/* Whether there is a launcher with a shared area. Called once, before the others. */
bool launcher_connect(void);

/*
 * Gives the calling thread a slot, and makes its samples carry `thread->sample_slot` until it
 * unbinds. If the area is full, `thread->slot` stays 0.
 */
void launcher_bind(struct region_thread *thread);
void launcher_unbind(struct region_thread *thread);

/*
 * Gives the node a slot, and sets its `shared` and `sample_slot`. Add its parent first. If it
 * cannot have one, `shared` is NULL and its samples go to the parent.
 */
void launcher_add_region(const struct region_thread *thread, struct node *node);

/* Says that this process is exiting, so that regions still open in any thread stop counting. */
void launcher_note_exit(void);

/*
 * Copies a key and value, of at most MAX_TEXT bytes each, to the area. *slot is NULL at first; pass
 * it again with the key's next value, so that the slot is reused. For one caller at a time.
 */
void launcher_set_metadata(struct slot **slot, const char *key, const char *value);
