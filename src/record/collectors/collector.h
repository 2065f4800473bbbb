/*
 * A collector brings samples from one kind of place to the recorder: the rings in the target, the
 * kernel's buffers, or /proc. launch/collection.c lists them and takes them in turn, on one thread.
 */
#pragma once

#include "src/record/recorder/recorder.h"

/* The first member of each collector's own struct. `follow` and `process_count` may be NULL. */
struct collector {
    /*
     * Before any `collect`: starts on the running process `pid` or, if that is 0, on the programs
     * that the calling thread will start. False, with *error, if the run cannot go on.
     */
    bool (*follow)(struct collector *collector, uint32_t pid, GError **error);
    /*
     * Passes on what has come since the last call. `is_last`: no other call follows. Returns the
     * nanoseconds within which to call again, or UINT64_MAX.
     */
    uint64_t (*collect)(struct collector *collector, bool is_last);
    /* How many of the processes that this collector samples are still running. */
    uint32_t (*process_count)(const struct collector *collector);
    /* Frees the collector. The processes that it sampled run on unharmed. */
    void (*free)(struct collector *collector);
};

/* Borrows `recorder` until `free`. NULL if the recorder's plan has no use for this kind. */
typedef struct collector *collector_constructor(struct recorder *recorder);
