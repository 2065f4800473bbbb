/* The library's side of a run under prof-sample. Without a launcher, these do nothing. */
#pragma once

#include "region/mark/thread.h"

/* Whether there is one. Called once, before the others. */
bool launcher_connect(void);

/* For the calling thread. */
void launcher_bind(struct region_thread *thread);
void launcher_unbind(struct region_thread *thread);

/* Sets the node's `shared` and `sampled_as`. */
void launcher_add_region(const struct region_thread *thread, struct node *node);

/* Says that this process is exiting, so that regions still open in any thread stop counting. */
void launcher_note_exit(void);

/* *slot is NULL at first, and is kept for the key's next value. For one caller at a time. */
void launcher_set_metadata(struct slot **slot, const char *key, const char *value);
