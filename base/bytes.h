/*
 * Encodes and decodes variable-length numbers and strings: a growing buffer to put them in, and the
 * one bounds-checked cursor through which all untrusted bytes are read. Needs libc alone.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    VARINT_MAX_SIZE = 10
};

/* Starts zeroed. If memory runs out, `failed` is set for good and the contents mean nothing. */
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Makes room for `more` bytes after the present ones; `data` may move. False if memory runs out. */
bool buffer_reserve(struct buffer *buffer, size_t more);

/* Frees the contents and leaves the buffer zeroed, ready for use. */
void buffer_free(struct buffer *buffer);

/* Appends a copy. Like every buffer_put function, it reports failure only through `failed`. */
void buffer_put_bytes(struct buffer *buffer, const void *bytes, size_t size);

/* Appends the string with its terminating NUL. NULL is put as the empty string. */
void buffer_put_string(struct buffer *buffer, const char *string);

/* Stores unsigned LEB128 at `out`, which must have room for VARINT_MAX_SIZE. Returns its end. */
static inline uint8_t *varint_store(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Appends `value` as unsigned LEB128. */
static inline void buffer_put(struct buffer *buffer, uint64_t value)
{
    if (buffer->capacity - buffer->size >= VARINT_MAX_SIZE ||
        buffer_reserve(buffer, VARINT_MAX_SIZE))
        buffer->size = (size_t)(varint_store(buffer->data + buffer->size, value) - buffer->data);
}

/* Maps the differences 0, -1, 1, -2... to 0, 1, 2, 3..., so that small ones get short varints. */
static inline uint64_t zigzag(uint64_t difference)
{
    return (difference << 1) ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t folded)
{
    return (folded >> 1) ^ -(folded & 1);
}

/* Puts `value` as its difference from *previous, which it then replaces. */
static inline void buffer_put_delta(struct buffer *buffer, uint64_t *previous, uint64_t value)
{
    buffer_put(buffer, zigzag(value - *previous));
    *previous = value;
}

/*
 * The unread part of some bytes, which it borrows. A read that is out of bounds or range sets
 * `failed`, empties the cursor and gives 0 or "". So a decoder may read a whole record and test
 * once, before it uses the values.
 */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Marks the input as malformed, and returns 0 to stand for the value that was not read. */
static inline uint64_t cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
    return 0;
}

/* Reads unsigned LEB128. */
static inline uint64_t cursor_get(struct cursor *cursor)
{
    if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, 1))
        return *cursor->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        const uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return cursor_fail(cursor);
}

/* Reads a number that must be less than `limit`, such as an index into a table of that size. */
static inline uint32_t cursor_get_below(struct cursor *cursor, uint64_t limit)
{
    const uint64_t value = cursor_get(cursor);
    return (uint32_t)(value < limit && value <= UINT32_MAX ? value : cursor_fail(cursor));
}

/* Reads a LEB128 number that must fit in 32 bits. */
static inline uint32_t cursor_get_u32(struct cursor *cursor)
{
    return cursor_get_below(cursor, UINT64_MAX);
}

/* Reads what buffer_put_delta() wrote. Returns the value, and also stores it in *previous. */
static inline uint64_t cursor_get_delta(struct cursor *cursor, uint64_t *previous)
{
    return *previous += unzigzag(cursor_get(cursor));
}

/* Reads a string up to its NUL. The result points into the cursor's bytes. */
const char *cursor_get_string(struct cursor *cursor);

/*
 * Reads a length, and returns that many bytes as a cursor of their own, such as the next column of
 * a chunk. On failure, both cursors are marked as failed.
 */
struct cursor cursor_get_column(struct cursor *cursor);
