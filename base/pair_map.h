/*
 * A hash table from a pair of numbers to an id, and a tree built on it. These hold millions of
 * entries and are on the path of every sample, where GHashTable would need an allocation for each
 * key. They take no locks, and abort if memory runs out.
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

/* Uses open addressing with linear probing. A zeroed map is empty and ready for use. */
struct pair_map {
    struct pair_slot *slots;
    size_t capacity; /* A power of two. */
    size_t count;
    uint64_t seed; /* Varies between runs, so that no file can be crafted to collide. */
};

/* Doubles the capacity. pair_map_intern() calls it when needed. */
void pair_map_grow(struct pair_map *map);

/* Removes all pairs. It keeps the memory for the next use, unless little of it was in use. */
void pair_map_empty(struct pair_map *map);

/* Frees the slots, and leaves the map zeroed. */
void pair_map_clear(struct pair_map *map);

/* The index of the slot at which probing for the pair starts. The capacity must not be 0. */
static inline size_t pair_map_home(const struct pair_map *map, uint64_t first, uint32_t second)
{
    uint64_t hash = (first ^ map->seed) * 0x9e3779b97f4a7c15U;
    hash = ((hash ^ (hash >> 32)) + second) * 0xd6e8feb86659fd93U;
    return (hash >> 32) & (map->capacity - 1);
}

/* Starts to load the slot of a pair that will soon be looked up. The capacity must not be 0. */
PREFETCHER void pair_map_prefetch(const struct pair_map *map, uint64_t first, uint32_t second)
{
    __builtin_prefetch(&map->slots[pair_map_home(map, first, second)]);
}

/* The pair's slot, or the free slot where it would go. The capacity must not be 0. */
static inline struct pair_slot *pair_map_probe(const struct pair_map *map, uint64_t first,
                                               uint32_t second)
{
    for (size_t i = pair_map_home(map, first, second);; i = (i + 1) & (map->capacity - 1)) {
        struct pair_slot *slot = &map->slots[i];
        if (slot->id == 0 || (slot->first == first && slot->second == second))
            return slot;
    }
}

/* Returns the pair's id, or 0 if it is not in the map. */
static inline uint32_t pair_map_find(const struct pair_map *map, uint64_t first, uint32_t second)
{
    return map->count == 0 ? 0 : pair_map_probe(map, first, second)->id;
}

/* Returns the pair's id. A new pair is added with `new_id`, which must not be 0. */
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

/* Packs two numbers into a `first`, so that a key can have three parts. */
static inline uint64_t pair_of(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

struct tree_node {
    uint32_t parent;
    uint32_t key;
    uint32_t first_child; /* Most nodes have one child at most, and so stay out of the map. */
};

/*
 * Interns paths of keys, such as call stacks. A node's id is its index in `nodes`, which moves as
 * it grows. Node 0 is the root, and a parent's id is less than its children's.
 */
struct tree {
    struct tree_node *nodes;
    uint32_t count;
    size_t capacity;
    struct pair_map later_children; /* From (parent, key) to each child but the first. */
};

/* Makes a tree that has only the root. tree_clear() frees its contents. */
void tree_init(struct tree *tree);
void tree_clear(struct tree *tree);

/* Starts to load a child that will soon be looked up. */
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
