/* Decodes and checks the contents of chunks, for reader.c. */
#pragma once

#include "format/reader.h"

struct decoder;

struct decoder *decoder_new(struct recording *recording, struct catalog *catalog);
void decoder_free(struct decoder *decoder);

/* Whether decoder_add() takes this type. */
bool decoder_knows(uint32_t type);

/* Adds a chunk's rows to the recording and the catalog. False if they are malformed. */
bool decoder_add(struct decoder *decoder, uint32_t type, struct cursor *payload);

/* For CHUNK_SAMPLES and CHUNK_TALLIES. */
bool decode_samples(const struct recording *recording, const struct recorded_run *run,
                    uint32_t type, struct cursor *payload, const struct recording_visitor *visitor);

void recorded_run_free(void *pointer);
