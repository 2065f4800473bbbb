#include "base/pair_map.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20
};

/*
 * Asks for huge pages, since a large map is accessed at random: small pages would each cost two
 * faults and many TLB misses.
 */
static struct pair_slot *new_slots(size_t capacity)
{
    struct pair_slot *slots = g_new0(struct pair_slot, capacity);
    const size_t size = capacity * sizeof *slots, head = -(uintptr_t)slots % HUGE_PAGE_SIZE;
    if (size >= head + HUGE_PAGE_SIZE)
        madvise((char *)slots + head, (size - head) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
                MADV_HUGEPAGE);
    return slots;
}

void pair_map_grow(struct pair_map *map)
{
    const struct pair_map old = *map;
    if (old.capacity == 0)
        map->seed = (uint64_t)g_get_monotonic_time() * 0x9e3779b97f4a7c15U ^ (uintptr_t)map;
    map->capacity = MAX(64, old.capacity * 2);
    map->slots = new_slots(map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id != 0)
            *pair_map_probe(map, old.slots[i].first, old.slots[i].second) = old.slots[i];
    g_free(old.slots);
}

void pair_map_empty(struct pair_map *map)
{
    /* Shrink a sparse map, or every small use after a large one would zero all of its slots. */
    if (map->count < map->capacity / 16)
        pair_map_clear(map);
    if (map->capacity == 0)
        pair_map_grow(map);
    memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void pair_map_clear(struct pair_map *map)
{
    g_free(map->slots);
    *map = (struct pair_map){0};
}

void tree_init(struct tree *tree)
{
    enum {
        FIRST_CAPACITY = 256
    };
    *tree = (struct tree){
        .nodes = g_new0(struct tree_node, FIRST_CAPACITY), .count = 1, .capacity = FIRST_CAPACITY};
}

void tree_clear(struct tree *tree)
{
    g_clear_pointer(&tree->nodes, g_free);
    pair_map_clear(&tree->later_children);
}

uint32_t tree_intern(struct tree *tree, uint32_t parent, uint32_t key)
{
    const uint32_t first = tree->nodes[parent].first_child;
    if (first == 0) {
        tree->nodes[parent].first_child = tree->count;
    } else {
        if (tree->nodes[first].key == key)
            return first;
        const uint32_t child = pair_map_intern(&tree->later_children, parent, key, tree->count);
        if (child != tree->count)
            return child;
    }
    if (tree->count == tree->capacity) {
        tree->capacity += tree->capacity + 1;
        tree->nodes = g_renew(struct tree_node, tree->nodes, tree->capacity);
    }
    tree->nodes[tree->count] = (struct tree_node){.parent = parent, .key = key};
    return tree->count++;
}
