/* Turns a catalog, stacks and samples into chunks. reader.c and decoder.c do the reverse. */
#pragma once

#include "format/catalog.h"
#include "format/columns.h"
#include "format/container.h"

/* How much of each table a file has been given. Starts zeroed; encoded_clear() frees it. */
struct encoded {
    uint32_t modules;
    uint32_t locations;
    uint32_t regions;
    uint32_t stacks;
    uint32_t frames; /* Of the catalog's; a location that is named again gets new ones. */
    struct pair_map function_ids, file_ids;
};

void encoded_clear(struct encoded *encoded);

/* Puts CHUNK_RUN. `flags` is as for row_put_run(). */
void encode_run(struct container_writer *out, const struct recording_run *run, unsigned flags);

/* Puts the modules, locations and regions that are new, under their ids in the catalog. */
void encode_catalog(struct container_writer *out, const struct catalog *catalog,
                    struct encoded *encoded);

/* Puts the new nodes of a tree whose keys are locations. */
void encode_stacks(struct container_writer *out, const struct tree *stacks,
                   struct encoded *encoded);

/*
 * Puts the new names of a file's locations. `catalog_ids` gives the catalog's id for each of the
 * file's, as uint32_t; NULL if they are the same.
 */
void encode_names(struct container_writer *out, const struct catalog *catalog,
                  const GArray *catalog_ids, struct encoded *encoded);

/* Gathers the rows of one chunk. Set `field_count` to the run's, and zero the rest. */
struct sample_encoder {
    size_t field_count;
    struct buffer columns[MAX_COLUMNS];
    struct sample_history {
        size_t rows;
        uint64_t thread;
        uint64_t highest_stack;
        uint64_t weights[RECORDING_MAX_EVENTS];
        uint64_t time;
        uint64_t fields[RECORDING_MAX_FIELDS];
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
