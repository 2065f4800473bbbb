/*
 * Reads a recording, which may be hostile, cut short or still growing. Views do not use this, but
 * the profile that is built on it.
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

struct recorded_stack {
    uint32_t parent;   /* Less than the stack's own id. */
    uint32_t location; /* In the catalog. */
};

struct recording {
    char *path;
    GBytes *bytes;
    struct container_reader container;
    bool is_complete;
    GPtrArray *runs;      /* struct recorded_run */
    GArray *stacks;       /* struct recorded_stack; 0 is the root. */
    GArray *location_ids; /* uint32_t: the catalog's id for each of the file's. */
    GArray *region_ids;   /* Likewise. */
};

/* All of a file, or of stdin for "-". */
GBytes *recording_read_bytes(const char *path, GError **error);

/*
 * Reads all but the samples, into `catalog`, along with any shared names beside the file. Of a
 * truncated file it gives the chunks that are whole. Addresses may still need naming_run().
 */
struct recording *recording_open(const char *path, struct catalog *catalog, GError **error);

/* Likewise for bytes already read. */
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

/* If this fails, the visitor may have been given part of the run. */
bool recording_visit(struct recording *recording, const struct recorded_run *run,
                     const struct recording_visitor *visitor, GError **error);

/* Equal for two copies of one rank's run; NULL outside a job. Free it with g_free(). */
char *recording_rank_key(const struct recording_run *run);
