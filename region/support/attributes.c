#include "region/support/attributes.h"

#include "region/support/array.h"

static bool grow(struct attributes *attributes)
{
    const size_t old = attributes->capacity;
    const size_t capacity = at_least(2 * old, 4);
    if (!ARRAY_GROW(attributes->keys, old, capacity) ||
        !ARRAY_GROW(attributes->strings, old, capacity) ||
        !ARRAY_GROW(attributes->integers, old, capacity) ||
        !ARRAY_GROW(attributes->stores, old, capacity))
        return false;
    attributes->capacity = capacity;
    return true;
}

bool attributes_push(struct attributes *attributes, uint32_t key_index, const char *key,
                     const char *string, int64_t integer)
{
    const size_t place = attributes->count;
    if (place == attributes->capacity && !grow(attributes))
        return false;
    struct attribute_store *store = &attributes->stores[place];
    if (string != NULL) {
        const size_t length = strnlen(string, MAX_TEXT);
        if (!ARRAY_RESERVE(store->string, store->capacity, length + 1))
            return false;
        store->string[length] = '\0';
        string = memcpy(store->string, string, length);
    }
    store->key_index = key_index;
    attributes->keys[place] = key;
    attributes->strings[place] = string;
    attributes->integers[place] = integer;
    attributes->count++;
    return true;
}

void attributes_remove(struct attributes *attributes, size_t place)
{
    for (attributes->count--; place < attributes->count; place++) {
        const struct attribute_store spare = attributes->stores[place];
        attributes->stores[place] = attributes->stores[place + 1];
        attributes->stores[place + 1] = spare;
        attributes->keys[place] = attributes->keys[place + 1];
        attributes->strings[place] = attributes->strings[place + 1];
        attributes->integers[place] = attributes->integers[place + 1];
    }
}

size_t attributes_find(const struct attributes *attributes, const char *key)
{
    for (size_t place = attributes->count; place-- > 0;)
        if (strncmp(attributes->keys[place], key, MAX_TEXT) == 0)
            return place;
    return attributes->count;
}

void attributes_free(struct attributes *attributes)
{
    for (size_t place = 0; place < attributes->capacity; place++)
        free(attributes->stores[place].string);
    free(attributes->keys);
    free(attributes->strings);
    free(attributes->integers);
    free(attributes->stores);
    *attributes = (struct attributes){0};
}
