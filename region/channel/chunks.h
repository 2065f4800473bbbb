/* Encodes a channel's batch as the chunks of a recording. Failures stay in the writer. */
#pragma once

#include "region/channel/channel_file.h"

/* The header and CHUNK_RUN. */
void chunks_put_start(struct container_writer *writer);

/* `times` is the batch's, added to those that the file already has. */
void chunks_put_batch(struct container_writer *writer, struct channel_file *output,
                      const struct batch *batch, const struct table *times);
