/* A thread's open attributes, oldest first, in the arrays that a snapshot hands out. */
#pragma once

#include "region/support/paths.h"

/* Starts zeroed. */
struct attributes {
    size_t count;
    size_t capacity;
    const char **keys;
    const char **strings; /* NULL for an integer. */
    int64_t *integers;
    struct attribute_store {
        uint32_t key_index; /* Of the key's node, as records refer to it. */
        char *string;       /* Owns strings[place], and is reused by later attributes. */
        size_t capacity;
    } * stores;
};

/*
 * Adds the newest attribute, which is `integer` if `string` is NULL. Copies up to MAX_TEXT bytes of
 * `string`, but borrows `key` until the attribute is removed. False if memory runs out.
 */
bool attributes_push(struct attributes *attributes, uint32_t key_index, const char *key,
                     const char *string, int64_t integer);

/* `place` is an index below `count`. Newer attributes move down by one. */
void attributes_remove(struct attributes *attributes, size_t place);

/* The place of the key's newest value, or `count` if it has none. */
size_t attributes_find(const struct attributes *attributes, const char *key);

/* Frees the contents and leaves it empty. */
void attributes_free(struct attributes *attributes);
