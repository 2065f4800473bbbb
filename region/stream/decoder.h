/* Turns one thread's records, which may be corrupt, into snapshots. */
#pragma once

#include "region/prof-sample.h"
#include "region/stream/records.h"

/* A path or key, from a RECORD_DEFINE. */
struct definition {
    char *kind; /* Owns the name as well. */
    const char *name;
    uint32_t parent;
    uint32_t depth; /* 0 for a key. */
};

/* The state after the records so far, which is also the latest snapshot. Starts zeroed. */
struct prof_snapshot {
    enum prof_snapshot_type type;
    uint32_t thread;
    uint32_t path; /* The innermost open region, as an index of `definitions`. */
    const char *name;
    uint64_t ticks;
    struct attributes attributes;
    struct {
        uint64_t visits;
        uint64_t inclusive;
        uint64_t exclusive;
    } total;

    struct timescale scale;
    uint64_t earliest_ns;           /* Keeps time from running backwards where the scale changes. */
    struct definition *definitions; /* By index; 0 is the root. */
    size_t last_definition;
    size_t definition_capacity;
};

/* Sets how the ticks of later snapshots become times. Copies `scale`. */
void decoder_set_scale(struct prof_snapshot *decoder, const struct timescale *scale);

/*
 * Passes each snapshot of some whole records to `callback`, which may be NULL. Returns their
 * number, or -1 with errno set to EBADMSG or ENOMEM.
 */
int64_t decoder_run(struct prof_snapshot *decoder, struct cursor records,
                    prof_snapshot_callback *callback, void *data);

/*
 * Append the records that bring another decoder to this one's state: each definition that it lacks,
 * by index, and then the state. If memory runs out, `records->failed` is set.
 */
void decoder_put_definition(const struct prof_snapshot *decoder, size_t index,
                            struct buffer *records);
void decoder_put_state(const struct prof_snapshot *decoder, struct buffer *records);

/* Frees the contents and leaves it zeroed. */
void decoder_free(struct prof_snapshot *decoder);
