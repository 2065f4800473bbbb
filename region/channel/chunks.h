/* Encodes a channel's batch as the chunks of a recording. Failures stay in the writer. */
#pragma once

#include "region/channel/channel_file.h"

/* Writes the header and CHUNK_RUN, with which a new recording starts. */
void chunks_put_start(struct container_writer *writer);

/*
 * Writes the threads, times, snapshots, metadata and totals, but no CHUNK_END. `times` is the
 * batch's, added to those that the file already has. New paths are added to `output->paths`.
 */
void chunks_put_batch(struct container_writer *writer, struct channel_file *output,
                      const struct channel_batch *batch, const struct timer_table *times);
