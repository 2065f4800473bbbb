/*
 * Reads a recording, which may be malformed, cut short or still growing. Views do not use this
 * directly: they read the profile model that is built from it.
 */
#pragma once

#include "format/catalog.h"
#include "format/container.h"

/* One launcher's part of a file. A merged file has many. The strings are the catalog's. */
struct recorded_run {
    struct recording_run run;
    struct recording_event events[RECORDING_MAX_EVENTS];
    const char *fields[RECORDING_MAX_FIELDS];
    struct recording_totals totals;
    bool is_complete;
    bool is_untimed;      /* Merged: its samples are summed, and have no times. */
    GArray *threads;      /* struct recording_thread */
    GArray *region_times; /* struct recording_region_times: the last of each, by catalog region. */
    GPtrArray *metadata;  /* Key, value, key, value: the last value of each key. */
    GArray *chunks;       /* struct chunk: its samples and optional chunks, not yet unpacked. */
};

/* A frame, which also stands for the stack that ends in it. */
struct recorded_stack {
    uint32_t parent;   /* Less than the stack's own id. */
    uint32_t location; /* In the catalog. */
};

/* One file in memory. It refers to the catalog that it was read into, which must outlive it. */
struct recording {
    char *path;
    GBytes *bytes;
    struct container_reader container;
    bool is_complete;     /* It ends with CHUNK_END. */
    GPtrArray *runs;      /* struct recorded_run */
    GArray *stacks;       /* struct recorded_stack; 0 is the root. */
    GArray *location_ids; /* uint32_t: the catalog's id for each of the file's. */
    GArray *region_ids;   /* Likewise. */
};

/* Reads all of a file, or of stdin for "-". The caller owns the result. */
GBytes *recording_read_bytes(const char *path, GError **error);

/*
 * Reads all but the samples, into `catalog`, along with any SHARED_NAMES_FILE beside the file. Of a
 * truncated file it gives the chunks that are whole. Addresses may still need naming_run(). Free
 * the result with recording_free(). After a failure, the catalog keeps what was added to it.
 */
struct recording *recording_open(const char *path, struct catalog *catalog, GError **error);

/* Likewise for bytes already read from `path`. It takes its own reference to them. */
struct recording *recording_parse(const char *path, GBytes *bytes, struct catalog *catalog,
                                  GError **error);

void recording_free(struct recording *recording);
typedef struct recording Recording; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

struct recorded_sample {
    struct recording_sample sample; /* Its region is the catalog's, and its stack the file's. */
    uint64_t count;                 /* 1, unless the run is untimed. */
};

enum {
    RECORDING_BATCH_SIZE = 256
};

struct recording_visitor {
    /* Gets the samples in the order of the file, in batches that last for the call. May be NULL. */
    void (*samples)(const struct recorded_sample *samples, size_t count, void *context);
    /* Gets each optional chunk, and returns false if it is corrupt. May be NULL. */
    bool (*other_chunk)(uint32_t type, struct cursor *columns, void *context);
    void *context;
};

/*
 * Unpacks the chunks of `run`, which is one of recording->runs, for the visitor. Only one thread at
 * a time may visit a recording. If this fails, the visitor may have been given part of the run.
 */
bool recording_visit(struct recording *recording, const struct recorded_run *run,
                     const struct recording_visitor *visitor, GError **error);

/* A key that is equal for copies of one rank's run, to g_free(). NULL outside a job. */
char *recording_rank_key(const struct recording_run *run);
