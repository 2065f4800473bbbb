/*
 * Turns a catalog, stacks and samples into chunks; reader.c and decoder.c do the reverse. Chunks
 * are added to what is pending in `out`, and any failure is kept there for container_flush() to
 * report.
 */
#pragma once

#include "format/catalog.h"
#include "format/columns.h"
#include "format/container.h"

/*
 * How much of each table one file already holds, so that each call puts only what is new. Starts
 * zeroed; encoded_clear() frees it.
 */
struct encoded {
    uint32_t modules;
    uint32_t locations;
    uint32_t regions;
    uint32_t stacks;
    uint32_t frames; /* Counts the catalog's frames. Renaming a location adds new ones. */
    struct pair_map function_ids, file_ids; /* Their ids in the file. */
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
    /* The row count, and the values that the next row's differences are taken from. */
    struct sample_history {
        size_t rows;
        uint64_t thread;
        uint64_t highest_stack;
        uint64_t weights[RECORDING_MAX_EVENTS];
        uint64_t time;
        uint64_t fields[RECORDING_MAX_FIELDS];
    } history;
};

/* Call encode_samples() once history.rows reaches this. */
enum {
    SAMPLES_PER_CHUNK = 1 << 17
};

/* Adds a row for CHUNK_SAMPLES. One chunk cannot hold both samples and tallies. */
void sample_encoder_add(struct sample_encoder *encoder, const struct recording_sample *sample);

/* Adds a row for CHUNK_TALLIES, which stands for `count` samples and has no time. */
void sample_encoder_add_tally(struct sample_encoder *encoder, const struct recording_sample *sum,
                              uint64_t count);

/* Puts the rows, if any, and empties the encoder. `type` is CHUNK_SAMPLES or CHUNK_TALLIES. */
void encode_samples(struct container_writer *out, struct sample_encoder *encoder, uint32_t type);

void sample_encoder_free(struct sample_encoder *encoder);

/* Puts a chunk of one column, unless that is empty. It frees the column's memory and zeroes it. */
void encode_rows(struct container_writer *out, uint32_t type, struct buffer *column);

/* Puts and empties the column if it has reached CHUNK_USUAL_SIZE. Call encode_rows() at the end. */
void encode_rows_if_full(struct container_writer *out, uint32_t type, struct buffer *column);
