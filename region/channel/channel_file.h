/* Writes a channel's snapshots and times to a recording. */
#pragma once

#include <sys/stat.h>

#include "format/container.h"
#include "region/profile/table.h"
#include "region/stream/stream.h"

/* Two columns: the thread's number and the timescale, then whole records. */
enum {
    CHUNK_SNAPSHOTS = CHUNK_FIRST_TRACE
};

/* What is in the recording that a channel wrote last, so that it can add to it. */
struct channel_file {
    struct stat last_status;      /* After our last write, to notice if another replaced it. */
    off_t end_chunk_offset;       /* 0 if there is no such recording. */
    struct paths paths;           /* Those of all threads, merged and numbered as in the file. */
    const struct node *last_path; /* The last of them that is in the file. */
    struct timer_table times;     /* The sums written so far. */
    size_t *definitions;          /* How many the file has, by thread. */
    size_t thread_capacity;
};

/* What one write adds. */
struct channel_batch {
    struct stream_set *streams;      /* Up to their marks; they are left unread. */
    const struct timer_table *times; /* Since the last flush. */
    struct timescale scale;
    uint64_t dropped; /* Snapshots, since the channel was created. */
};

/*
 * Writes all of the batch and returns 0, or else leaves the file as it was and returns -1 from
 * set_error(). *output is NULL at first. If it describes the file at `path`, the batch is added to
 * that. Otherwise a new recording is made, an earlier one moves to PATH.old, and *output is
 * replaced. The caller frees the last *output with channel_file_free().
 */
int channel_file_write(struct channel_file **output, const char *path,
                       const struct channel_batch *batch);

/*
 * Call it for each stream that was written and then consumed, so that the next write does not
 * repeat its definitions.
 */
void channel_file_note_consumed(struct channel_file *output, const struct stream *stream);

/* Accepts NULL. */
void channel_file_free(struct channel_file *output);
