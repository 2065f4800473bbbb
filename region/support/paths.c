#include "region/support/paths.h"

#include <stdlib.h>
#include <string.h>

uint32_t hash_text(uint32_t seed, const char *text)
{
    size_t left = strnlen(text, MAX_TEXT);
    uint64_t hash = (seed + 1ULL) * GOLDEN_RATIO;
    for (; left >= sizeof hash; left -= sizeof hash, text += sizeof hash) {
        uint64_t word;
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word) * GOLDEN_RATIO;
        hash ^= hash >> 32;
    }
    uint64_t rest = 0;
    while (left > 0)
        rest = rest << 8 | (uint8_t)text[--left];
    hash = (hash ^ rest) * GOLDEN_RATIO;
    return (uint32_t)((hash ^ hash >> 32) * GOLDEN_RATIO >> 32);
}

bool node_is_named(const struct node *node, const char *name)
{
    return strncmp(node->name, name, MAX_TEXT) == 0;
}

struct node *paths_find(const struct paths *paths, const struct node *parent, const char *kind,
                        const char *name)
{
    if (paths->bucket_count == 0)
        return NULL;
    const uint32_t hash = hash_text(parent->index, name);
    struct node *node = paths->buckets[hash & (paths->bucket_count - 1)];
    for (; node != NULL; node = node->next_in_bucket)
        if (node->hash == hash && node->parent == parent && node_is_named(node, name) &&
            strncmp(node->kind, kind, MAX_TEXT) == 0)
            break;
    return node;
}

static void put_in_bucket(struct paths *paths, struct node *node)
{
    struct node **bucket = &paths->buckets[node->hash & (paths->bucket_count - 1)];
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static bool grow_buckets(struct paths *paths)
{
    const size_t count = at_least(4 * paths->bucket_count, 16);
    struct node **buckets = calloc(count, sizeof *buckets);
    if (buckets == NULL)
        return false;
    free(paths->buckets);
    paths->buckets = buckets;
    paths->bucket_count = count;
    for (struct node *node = LOAD(paths->root.next); node != NULL; node = LOAD(node->next))
        put_in_bucket(paths, node);
    return true;
}

struct node *paths_add(struct paths *paths, struct node *parent, const char *kind, const char *name)
{
    const uint32_t index = LOAD(paths->last_index) + 1;
    if (index > paths->bucket_count && !grow_buckets(paths))
        return NULL;
    const size_t name_length = strnlen(name, MAX_TEXT);
    const size_t kind_length = strnlen(kind, MAX_TEXT);
    struct node *node = calloc(1, sizeof *node + name_length + kind_length + 2);
    if (node == NULL)
        return NULL;
    char *text = (char *)(node + 1);
    node->name = node->literal_name = memcpy(text, name, name_length);
    node->kind = node->literal_kind = memcpy(text + name_length + 1, kind, kind_length);
    node->parent = parent;
    node->index = index;
    node->depth = parent->depth + 1;
    node->hash = hash_text(parent->index, name);
    put_in_bucket(paths, node);

    struct node *last = paths->last != NULL ? paths->last : &paths->root;
    atomic_store_explicit(&last->next, node, memory_order_release);
    atomic_store_explicit(&paths->last_index, index, memory_order_release);
    paths->last = node;
    return node;
}

void paths_free(struct paths *paths)
{
    for (struct node *node = LOAD(paths->root.next), *next; node != NULL; node = next) {
        next = LOAD(node->next);
        free(node);
    }
    free(paths->buckets);
    memset(paths, 0, sizeof *paths);
}
