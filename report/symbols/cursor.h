/* Bounds-checked reading of little-endian bytes. Past the end, reads give 0 and set `overrun`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

/* Returns the next `size` bytes as a cursor of their own, and moves past them. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->left) {
        *cursor = (struct cursor){.overrun = true};
        return *cursor;
    }
    const struct cursor taken = {cursor->at, size, cursor->overrun};
    if (size) {
        cursor->at += size;
        cursor->left -= size;
    }
    return taken;
}

/* What is left of `cursor` after `offset` bytes. */
static inline struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
    cursor_take(&cursor, offset);
    return cursor;
}

/* An unsigned number of up to 8 bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const struct cursor bytes = cursor_take(cursor, size);
    if (bytes.at && size <= sizeof value)
        memcpy(&value, bytes.at, size);
    return value;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, shift = 0, byte;
    do {
        byte = cursor_number(cursor, 1);
        if (shift < 64)
            value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* NULL if the string has no end. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    return (const char *)cursor_take(cursor, length + 1).at;
}
