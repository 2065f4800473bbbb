/*
 * Notes in the recording's metadata which processors each busy thread may use, and the rank of each
 * process, for a job that is started below us.
 */
#pragma once

#include "format/writer.h"

struct placement;

/* Borrows `writer` until placement_free(). */
struct placement *placement_new(struct writer *writer);
void placement_free(struct placement *placement);

/* `id` is the thread's in the recording. */
void placement_add_thread(struct placement *placement, uint32_t id, uint32_t pid, uint32_t tid);

/* Looks at the thread now and then, so that brief ones cost nothing. Ignores an unknown `id`. */
void placement_note_sample(struct placement *placement, uint32_t id);
