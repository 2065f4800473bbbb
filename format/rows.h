/*
 * Encodes the rows of the simple chunks. Each row_put function appends one row to `column`. Needs
 * libc alone. The smallest recording is the header, CHUNK_RUN, and CHUNK_END with no column.
 */
#pragma once

#include "base/bytes.h"
#include "format/recording.h"

/* Bits of an event's flags. */
enum {
    EVENT_IS_TIME = 1,
    EVENT_IS_WALL = 2,
    EVENT_INCLUDES_KERNEL = 4,
};

/* Bits of a run's flags, which only a merge sets. */
enum {
    RUN_WAS_INCOMPLETE = 1,
    RUN_IS_UNTIMED = 2,
};

/*
 * The one row of CHUNK_RUN's first column; `flags` has the RUN_ bits. A run may have no event. The
 * names of its fields go in a second column, which encode_run() adds.
 */
void row_put_run(struct buffer *column, const struct recording_run *run, unsigned flags);

/* CHUNK_THREADS. Ids count from 0; one that was used before replaces that thread's row. */
void row_put_thread(struct buffer *column, uint32_t id, const struct recording_thread *thread);

/* CHUNK_REGIONS. Ids are not stored: they count from 1, and 0 is the parent of the outermost. */
void row_put_region(struct buffer *column, uint32_t parent, const char *kind, const char *name);

/* CHUNK_REGION_TIMES. */
void row_put_region_times(struct buffer *column, const struct recording_region_times *times);

/* CHUNK_METADATA. */
void row_put_metadata(struct buffer *column, const char *key, const char *value);

/* CHUNK_TOTALS has this one row. */
void row_put_totals(struct buffer *column, const struct recording_totals *totals,
                    size_t event_count);

/*
 * Reads that row. Figures that it lacks, because an earlier version wrote it, are 0. A malformed
 * row fails the cursor.
 */
void row_get_totals(struct cursor *column, struct recording_totals *totals, size_t event_count);
