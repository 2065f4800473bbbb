/*
 * A tree of region paths. One thread adds to it; others may follow `next` and read what is marked
 * constant, and the timers. Nodes never move.
 */
#pragma once

#include <stddef.h>

#include "region/shared/timer.h"

enum {
    MAX_PATHS = 1 << 20 /* In one thread. */
};

/* An attribute's key is a child of the root, of this kind. */
#define KEY_KIND ""

struct node {
    /* The caller's own strings, if they can never change: then one comparison finds the node. */
    const char *literal_name;
    const char *literal_kind;
    /* What began last time after this began, and after it ended. */
    struct node *guess_inside;
    struct node *guess_after;
    uint64_t began; /* 0 if the open visit is untimed. */
    struct region_timer timer;
    struct slot_region *shared; /* Its twin in the launcher's area, or NULL. */
    uint32_t sampled_as;        /* The slot of that twin, or of the nearest ancestor's. */
    uint32_t tenancy;           /* The thread's, when the fields above were last set up. */
    uint64_t doubted_visit;     /* The last visit in which an end matched nothing. */

    /* Constant. */
    struct node *parent;
    const char *name;
    const char *kind;
    uint32_t index; /* The root's is 0, and a parent's is below its children's. */
    uint32_t depth;

    bool has_guard; /* One began it, so an exit from inside it is no mistake. */
    uint32_t hash;
    struct node *next_in_bucket;
    struct node *_Atomic next; /* By index. */
};

/* Starts zeroed. */
struct paths {
    struct node root;
    struct node *last;
    _Atomic uint32_t last_index;
    struct node **buckets;
    size_t bucket_count;
};

/* Acquire pairs with the release that publishes a finished node. */
static inline const struct node *node_next(const struct node *node)
{
    return atomic_load_explicit(&node->next, memory_order_acquire);
}

/* With the root. At least this many nodes can then be reached. */
static inline size_t paths_count(const struct paths *paths)
{
    return atomic_load_explicit(&paths->last_index, memory_order_acquire) + (size_t)1;
}

static inline bool node_is_key(const struct node *node)
{
    return node->kind[0] == '\0';
}

/* Names and kinds count up to MAX_TEXT bytes, here and below. */
bool node_is_named(const struct node *node, const char *name);

/* NULL if there is none. */
struct node *paths_find(const struct paths *paths, const struct node *parent, const char *kind,
                        const char *name);

/* NULL if memory runs out. */
struct node *paths_add(struct paths *paths, struct node *parent, const char *kind,
                       const char *name);

void paths_free(struct paths *paths);

/* 2^64 over the golden ratio: a multiplier that spreads every bit into the high ones. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

uint32_t hash_text(uint32_t seed, const char *text);
