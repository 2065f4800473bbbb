/*
 * A tree of region paths. A path is a region with all those around it, such as "solve/factor", and
 * has one node. One thread adds to the tree; others may follow `next` and read what is marked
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
    /*
     * The program's own pointers to the name and kind if they are string literals, so that
     * comparing addresses recognizes the region. Otherwise the same as `name` and `kind`.
     */
    const char *literal_name;
    const char *literal_kind;
    /*
     * Predictions of the next begin: the child that began first in the last visit, and the sibling
     * that began after the last end. For a key, guess_after is the key that last followed it.
     */
    struct node *guess_inside;
    struct node *guess_after;
    uint64_t began; /* In ticks; 0 if the open visit is untimed. */
    struct region_timer timer;
    struct slot_region *shared;   /* The copy of the timer that the launcher reads, or NULL. */
    uint32_t sample_slot;         /* The slot of `shared`, or of the nearest ancestor's. */
    uint32_t generation;          /* The thread's, when the guesses and slot were set up. */
    uint64_t unmatched_end_visit; /* 1 + timer.visits when an end in it matched nothing. */

    /* Constant. */
    struct node *parent;
    const char *name;
    const char *kind;
    uint32_t index; /* The root's is 0, and a parent's is below its children's. */
    uint32_t depth;

    bool has_guard; /* A guard such as PROF_SCOPE began it, so exiting inside it is no mistake. */
    uint32_t hash;
    struct node *next_in_bucket;
    struct node *_Atomic next; /* The node with the next index. */
};

/* Starts zeroed. */
struct paths {
    struct node root;
    struct node *last;
    _Atomic uint32_t last_index;
    struct node **buckets;
    size_t bucket_count;
};

/* NULL after the last. Acquire pairs with the release that publishes a finished node. */
static inline const struct node *node_next(const struct node *node)
{
    return atomic_load_explicit(&node->next, memory_order_acquire);
}

/* Counts the root too. At least this many nodes can then be reached by node_next(). */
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

/* The child of `parent` with this kind and name, or NULL. Only for the thread that adds. */
struct node *paths_find(const struct paths *paths, const struct node *parent, const char *kind,
                        const char *name);

/*
 * Adds a child that is not yet there, and copies its strings. The tree owns the node. NULL if
 * memory runs out.
 */
struct node *paths_add(struct paths *paths, struct node *parent, const char *kind,
                       const char *name);

/* Frees every node and leaves the tree empty. */
void paths_free(struct paths *paths);

/* 2^64 over the golden ratio: a multiplier that spreads every bit into the high ones. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

/* Hashes up to MAX_TEXT bytes. */
uint32_t hash_text(uint32_t seed, const char *text);
