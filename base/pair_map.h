/*
 * Maps a pair of numbers to an id, and builds trees on that. These hold millions of entries and
 * are on the path of every sample, where GHashTable would need an allocation for each key.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* GCC takes a function that only prefetches to have no effect, and drops the calls to it. */
#define PREFETCHER __attribute__((always_inline)) static inline

struct pair_slot {
    uint64_t first;
    uint32_t second;
    uint32_t id; /* 0 if the slot is free. */
};

/* Starts zeroed. */
struct pair_map {
    struct pair_slot *slots;
    size_t capacity; /* A power of two. */
    size_t count;
    uint64_t seed; /* Varies, so that no file can be made to collide. */
};

void pair_map_grow(struct pair_map *map);

/* Forgets all pairs but keeps the room, for a next use of about the same size. */
void pair_map_empty(struct pair_map *map);

/* Frees it, and leaves it ready for use. */
void pair_map_clear(struct pair_map *map);

/* The map must have room. */
static inline size_t pair_map_home(const struct pair_map *map, uint64_t first, uint32_t second)
{
    uint64_t hash = (first ^ map->seed) * 0x9e3779b97f4a7c15U;
    hash = ((hash ^ (hash >> 32)) + second) * 0xd6e8feb86659fd93U;
    return (hash >> 32) & (map->capacity - 1);
}

/* Likewise. For a pair that will soon be looked up. */
PREFETCHER void pair_map_prefetch(const struct pair_map *map, uint64_t first, uint32_t second)
{
    __builtin_prefetch(&map->slots[pair_map_home(map, first, second)]);
}

static inline struct pair_slot *pair_map_probe(const struct pair_map *map, uint64_t first,
                                               uint32_t second)
{
    for (size_t i = pair_map_home(map, first, second);; i = (i + 1) & (map->capacity - 1)) {
        struct pair_slot *slot = &map->slots[i];
        if (slot->id == 0 || (slot->first == first && slot->second == second))
            return slot;
    }
}

/* The pair's id, or 0. */
static inline uint32_t pair_map_find(const struct pair_map *map, uint64_t first, uint32_t second)
{
    return map->count == 0 ? 0 : pair_map_probe(map, first, second)->id;
}

/* The pair's id. If it had none, it now has `new_id`, which must not be 0. */
static inline uint32_t pair_map_intern(struct pair_map *map, uint64_t first, uint32_t second,
                                       uint32_t new_id)
{
    if (map->count >= map->capacity / 8 * 5)
        pair_map_grow(map);
    struct pair_slot *slot = pair_map_probe(map, first, second);
    if (slot->id == 0) {
        *slot = (struct pair_slot){first, second, new_id};
        map->count++;
    }
    return slot->id;
}

static inline uint64_t pair_of(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

struct tree_node {
    uint32_t parent;
    uint32_t key;
    uint32_t first_child; /* Most nodes have one child at most, and so stay out of the map. */
};

/* Node 0 is the root. A parent's id is less than its children's. */
struct tree {
    struct tree_node *nodes;
    uint32_t count;
    size_t capacity;
    struct pair_map later_children;
};

void tree_init(struct tree *tree);
void tree_clear(struct tree *tree);

/* For a child that will soon be looked up. */
PREFETCHER void tree_prefetch(const struct tree *tree, uint32_t parent, uint32_t key)
{
    __builtin_prefetch(&tree->nodes[parent]);
    if (tree->later_children.count > 0)
        pair_map_prefetch(&tree->later_children, parent, key);
}

/* The child of `parent` with this key, or 0. */
static inline uint32_t tree_find(const struct tree *tree, uint32_t parent, uint32_t key)
{
    const uint32_t first = tree->nodes[parent].first_child;
    if (first == 0 || tree->nodes[first].key == key)
        return first;
    return pair_map_find(&tree->later_children, parent, key);
}

/* Likewise, but adds the child if there is none. */
uint32_t tree_intern(struct tree *tree, uint32_t parent, uint32_t key);
