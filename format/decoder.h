/* Decodes and checks the contents of chunks, for reader.c. */
#pragma once

#include "format/reader.h"

struct decoder;

/* A decoder for one file. It borrows both arguments until decoder_free(), and adds to them. */
struct decoder *decoder_new(struct recording *recording, struct catalog *catalog);
void decoder_free(struct decoder *decoder);

/* Whether decoder_add() takes this type. */
bool decoder_knows(uint32_t type);

/*
 * Adds the rows of an unpacked chunk to the recording and the catalog, whose lock it takes. Chunks
 * must come in the order of the file. False if the rows are malformed.
 */
bool decoder_add(struct decoder *decoder, uint32_t type, struct cursor *payload);

/*
 * Passes the rows of an unpacked CHUNK_SAMPLES or CHUNK_TALLIES of `run` to visitor->samples. False
 * if they are malformed, in which case earlier batches may have been passed on.
 */
bool decode_samples(const struct recording *recording, const struct recorded_run *run,
                    uint32_t type, struct cursor *payload, const struct recording_visitor *visitor);

/* Frees a struct recorded_run that decoder_add() made. */
void recorded_run_free(void *pointer);
