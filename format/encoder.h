/* Turns a catalog, stacks and samples into chunks. reader.c and decoder.c do the reverse. */
#pragma once

#include "format/catalog.h"
#include "format/columns.h"
#include "format/container.h"

/* How much of each table a file has been given. Starts zeroed. */
struct encoded {
    uint32_t modules;
    uint32_t locations;
    uint32_t regions;
    uint32_t stacks;
};

/* Puts the modules, locations and regions that are new, under their ids in the catalog. */
void encode_catalog(struct container_writer *out, const struct catalog *catalog,
                    struct encoded *encoded);

/* Puts the new nodes of a tree whose keys are locations. */
void encode_stacks(struct container_writer *out, const struct tree *stacks,
                   struct encoded *encoded);

/*
 * Puts the names of a file's locations. `catalog_ids` gives the catalog's id for each of the
 * file's, as uint32_t; NULL if they are the same.
 */
void encode_names(struct container_writer *out, const struct catalog *catalog,
                  const GArray *catalog_ids);

/* Gathers the rows of one chunk. Starts zeroed. */
struct sample_encoder {
    struct buffer columns[SAMPLE_COLUMNS];
    struct sample_history {
        size_t rows;
        uint64_t thread;
        uint64_t highest_stack;
        uint64_t weights[RECORDING_MAX_EVENTS];
        uint64_t time;
    } history;
};

/* Where to call encode_samples(). */
enum {
    SAMPLES_PER_CHUNK = 1 << 17
};

void sample_encoder_add(struct sample_encoder *encoder, const struct recording_sample *sample);

/* Adds a row that stands for `count` samples, and has no time. */
void sample_encoder_add_tally(struct sample_encoder *encoder, const struct recording_sample *sum,
                              uint64_t count);

/* Puts the rows, if any, as CHUNK_SAMPLES or CHUNK_TALLIES. */
void encode_samples(struct container_writer *out, struct sample_encoder *encoder, uint32_t type);

void sample_encoder_free(struct sample_encoder *encoder);

/* Puts a chunk of one column, unless that is empty. */
void encode_rows(struct container_writer *out, uint32_t type, struct buffer *column);

/* Likewise, but only once it has grown to the usual size. */
void encode_rows_if_full(struct container_writer *out, uint32_t type, struct buffer *column);
