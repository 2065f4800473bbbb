/*
 * The layout of the memory in which the processes of a run keep their regions for the launcher. Its
 * first half is an array of slots and its second holds text; both are handed out in order and never
 * taken back. A slot is known by its index, and refers only to slots before it.
 */
#pragma once

#include <stddef.h>

#include "region/shared/timer.h"

enum slot_type {
    SLOT_UNFINISHED, /* Handed out, but its writer has yet to fill it or died first. */
    SLOT_THREAD,
    SLOT_REGION,
    SLOT_METADATA,
};

struct slot_thread {
    uint32_t number; /* From the sampler's bind_thread(). */
    uint32_t pid;
    uint32_t tid;
    uint32_t uses_counter;  /* Whether its ticks are the processor's or nanoseconds. */
    _Atomic uint64_t ended; /* When its process called exit(), or 0. */
};

struct slot_region {
    uint32_t thread;        /* The slot of its thread. */
    uint32_t parent;        /* The slot of the enclosing region, or 0. */
    _Atomic uint64_t began; /* When its latest visit began, in ticks. */
    struct region_timer timer;
};

/* Slot 0. */
struct slot_header {
    /* Slots (not counting this one) and bytes asked for. Either may exceed what there is. */
    _Atomic uint64_t slots_used;
    _Atomic uint64_t text_used;
    _Atomic uint64_t metadata_count; /* Of the values set so far, by all processes. */
};

/* One cache line, so that threads do not slow one another. */
struct slot {
    _Alignas(64) _Atomic uint32_t type; /* Stored last, with release. */
    /* Two strings, each with its NUL: program and thread name, kind and name, or key and value. */
    uint32_t text_offset;
    uint32_t text_size;
    union {
        struct slot_header header;
        struct slot_thread thread;
        struct slot_region region;
        /* Twice the metadata_count at which the value was set; odd during a rewrite. */
        _Atomic uint64_t metadata_version;
    };
};
_Static_assert(sizeof(struct slot) == 64, "a slot is one cache line");

/* One process's pointers into the shared memory. */
struct area {
    struct slot *slots;
    size_t slot_count;
    char *text;
    size_t text_size;
};

/* Divides `memory`, which stays the caller's. NULL gives an area with no slots. */
static inline struct area area_of(void *memory, size_t size)
{
    if (memory == NULL)
        return (struct area){0};
    const size_t half = at_most(size / 2, UINT32_MAX);
    return (struct area){memory, half / sizeof(struct slot), (char *)memory + half, half};
}
