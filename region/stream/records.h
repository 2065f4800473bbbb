/*
 * The records of one thread's snapshots, the same in memory as in a recording; prof-sample(5)
 * describes them. Each store function needs as much room as its size function says, or else
 * RECORD_USUAL_SIZE, and returns the end of what it stored.
 */
#pragma once

#include <string.h>

#include "base/bytes.h"
#include "region/support/attributes.h"

/* A record starts with the number (operand << RECORD_TYPE_BITS | type). */
enum record_type {
    /* A snapshot. The ticks since the one before follow, then what is listed. */
    RECORD_BEGIN,         /* Operand: a path. */
    RECORD_END,           /* Of the innermost region. */
    RECORD_INTEGER,       /* Operand: a key. Its value, zigzag. */
    RECORD_STRING,        /* Operand: a key. Its value. */
    RECORD_ATTRIBUTE_END, /* Operand: how many attributes are newer. */
    RECORD_TOTAL,         /* Operand: a path. Visits, inclusive ticks, exclusive ticks. */

    RECORD_DEFINE, /* The next path or key. Operand: its parent. Kind, name. */
    RECORD_STATE,  /* After a gap. Operand: the open path. Ticks, attribute count, attributes. */
};

enum {
    RECORD_TYPE_BITS = 3,
    RECORD_USUAL_SIZE = 5 * VARINT_MAX_SIZE,
};

static inline uint8_t *store_head(uint8_t *out, enum record_type type, uint64_t operand)
{
    return varint_store(out, operand << RECORD_TYPE_BITS | type);
}

static inline uint8_t *store_string(uint8_t *out, const char *string)
{
    return (uint8_t *)stpcpy((char *)out, string) + 1;
}

static inline enum record_type attribute_type(const struct attributes *attributes, size_t place)
{
    return attributes->strings[place] != NULL ? RECORD_STRING : RECORD_INTEGER;
}

static inline size_t attribute_size(const struct attributes *attributes, size_t place)
{
    const char *string = attributes->strings[place];
    return RECORD_USUAL_SIZE + (string != NULL ? strlen(string) : 0);
}

/* Stores only the value of an attribute. attribute_size() covers its whole record. */
static inline uint8_t *store_value(uint8_t *out, const struct attributes *attributes, size_t place)
{
    const char *string = attributes->strings[place];
    return string != NULL ? store_string(out, string)
                          : varint_store(out, zigzag((uint64_t)attributes->integers[place]));
}

static inline size_t definition_size(const char *kind, const char *name)
{
    return RECORD_USUAL_SIZE + strlen(kind) + strlen(name);
}

static inline uint8_t *store_definition(uint8_t *out, uint32_t parent, const char *kind,
                                        const char *name)
{
    return store_string(store_string(store_head(out, RECORD_DEFINE, parent), kind), name);
}

static inline size_t state_size(const struct attributes *attributes)
{
    size_t size = RECORD_USUAL_SIZE;
    for (size_t place = 0; place < attributes->count; place++)
        size += attribute_size(attributes, place);
    return size;
}

/* `path` is the index of the innermost open region, or 0. */
static inline uint8_t *store_state(uint8_t *out, uint32_t path, uint64_t ticks,
                                   const struct attributes *attributes)
{
    out = varint_store(store_head(out, RECORD_STATE, path), ticks);
    out = varint_store(out, attributes->count);
    for (size_t place = 0; place < attributes->count; place++) {
        out =
            store_head(out, attribute_type(attributes, place), attributes->stores[place].key_index);
        out = store_value(out, attributes, place);
    }
    return out;
}
