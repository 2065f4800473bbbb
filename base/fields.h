/* Cursor reads for ELF and DWARF, which also have fixed-size fields, offsets and signed LEB128. */
#pragma once

#include <string.h>

#include "base/bytes.h"

/* A cursor that borrows `size` bytes. `bytes` may be NULL if `size` is 0. */
static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){bytes, size ? (const uint8_t *)bytes + size : bytes, false};
}

/* Returns the next `size` bytes as a cursor of their own. If fewer are left, both cursors fail. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor))
        cursor_fail(cursor);
    if (cursor->failed)
        return *cursor;
    const struct cursor taken = cursor_over(cursor->at, size);
    cursor->at = taken.end;
    return taken;
}

/* What is left of `cursor` after `offset` bytes; a failed cursor if it has fewer. */
static inline struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
    cursor_take(&cursor, offset);
    return cursor;
}

/* A little-endian number of up to 8 bytes. */
static inline uint64_t cursor_get_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const struct cursor bytes = cursor_take(cursor, size);
    if (cursor_left(&bytes) && size <= sizeof value)
        memcpy(&value, bytes.at, size);
    return value;
}

/* Signed LEB128, modulo 2^64. */
static inline uint64_t cursor_get_signed(struct cursor *cursor)
{
    const size_t before = cursor_left(cursor);
    const uint64_t value = cursor_get(cursor);
    const size_t bits = 7 * (before - cursor_left(cursor));
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}
