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
    struct stat as_left;
    off_t end_chunk_offset; /* 0 if there is no such recording. */
    struct paths paths;
    const struct node *last_path; /* The last of them that is in the file. */
    struct table times;
    size_t *definitions; /* How many the file has, by thread. */
    size_t thread_capacity;
};

/* What one write adds. */
struct batch {
    struct stream_set *streams; /* Up to their marks; they are left unread. */
    const struct table *times;
    struct timescale scale;
    uint64_t dropped;
};

/*
 * Writes all of the batch, or else leaves the file as it was and fails through set_error(). *output
 * is NULL at first, and is replaced unless `path` is its recording.
 */
int channel_file_write(struct channel_file **output, const char *path, const struct batch *batch);

/* After a write, once the stream is consumed: the file has all that its decoder has. */
void channel_file_note_consumed(struct channel_file *output, const struct stream *stream);

void channel_file_free(struct channel_file *output);
