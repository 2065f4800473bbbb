/*
 * The outer layer of a recording: a header, then checksummed, compressed chunks of columns.
 * prof-sample(5) describes it. Needs libc and zstd alone, so that it can live inside a target.
 */
#pragma once

#include <zstd.h>

#include "base/bytes.h"

enum {
    CONTAINER_VERSION = 1,
    CONTAINER_MAGIC_SIZE = 8,
    CONTAINER_HEADER_SIZE = 12,
    CHUNK_HEADER_SIZE = 16,
    CHUNK_MAX_SIZE = 64 << 20,  /* Before compression. */
    CHUNK_USUAL_SIZE = 1 << 20, /* Where writers should start another chunk. */
    CHUNK_MAX_EXPANSION = 64,   /* Bounds a reader's memory by the file's size. */
};

enum chunk_type {
    CHUNK_RUN = 1,
    CHUNK_THREADS,
    CHUNK_MODULES,
    CHUNK_LOCATIONS,
    CHUNK_STACKS,
    CHUNK_REGIONS,
    CHUNK_SAMPLES,
    CHUNK_TALLIES,
    CHUNK_REGION_TIMES,
    CHUNK_METADATA,
    CHUNK_TOTALS,
    CHUNK_FUNCTIONS,
    CHUNK_NAMES,
    CHUNK_END,

    /* A reader skips the types from here on that it does not know, and refuses earlier ones. */
    CHUNK_FIRST_OPTIONAL = 128,
    CHUNK_FIRST_TRACE = 192, /* The region library's. */
    CHUNK_LAST_TRACE = 223,
};

/* Set `fd` and zero the rest. A writer that is never flushed builds its output in `pending`. */
struct container_writer {
    int fd;
    int level;   /* zstd's; 0 is its default. May change between chunks. */
    int failure; /* The errno of the first failure, after which nothing more is written. */
    ZSTD_CCtx *compressor;
    struct buffer pending;
};

/* Adds the file's header to the pending bytes. Call it before the first chunk. */
void container_put_header(struct container_writer *writer);

/*
 * Compresses the columns into one pending chunk, and empties them for their next use. The caller
 * still owns them. `type` is an enum chunk_type. A failure is kept in writer->failure.
 */
void container_put_chunk(struct container_writer *writer, uint32_t type, struct buffer *columns,
                         size_t column_count);

/* Writes what is pending. False if this or anything before it failed. */
bool container_flush(struct container_writer *writer);

/* Frees the writer's buffers. It does not flush, and leaves the descriptor open. */
void container_writer_free(struct container_writer *writer);

enum container_status {
    CONTAINER_OK,
    CONTAINER_EOF,       /* Nothing follows the last chunk. */
    CONTAINER_TRUNCATED, /* The file stops inside its header or a chunk. */
    CONTAINER_FOREIGN,   /* The file is not a recording. */
    CONTAINER_NEWER,     /* Its version is later than CONTAINER_VERSION. */
    CONTAINER_CORRUPT,
};

struct container_reader {
    const uint8_t *start;
    struct cursor rest;
    ZSTD_DCtx *decompressor;
    struct buffer unpacked;
};

struct chunk {
    uint32_t type;
    uint32_t unpacked_size;
    const uint8_t *start; /* Of its header, in the file. */
    size_t size;          /* With its header. */
};

/* Whether a file that starts with these bytes is a recording, or the first bytes of one. */
bool container_has_magic(const void *data, size_t size);

/* Checks the header. `data` must outlive the reader, which must be freed whatever the result. */
enum container_status container_open(struct container_reader *reader, const void *data,
                                     size_t size);

/*
 * Finds the next chunk, without the cost of unpacking it. Unless the result is CONTAINER_OK, the
 * reader does not advance and only chunk->start is meaningful.
 */
enum container_status container_next(struct container_reader *reader, struct chunk *chunk);

/*
 * Decompresses any chunk that container_next() gave. Take its columns from *columns with
 * cursor_get_column(); they last until the next call. False if it is corrupt or memory runs out.
 */
bool container_unpack(struct container_reader *reader, const struct chunk *chunk,
                      struct cursor *columns);

void container_reader_free(struct container_reader *reader);
