/* Appends the fields of a protocol buffer message, by their numbers. */
#pragma once

#include <glib.h>

#include "base/bytes.h"

/* The fields so far. It starts zeroed. */
typedef struct buffer protobuf;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(protobuf, buffer_free)

/* An integer or a boolean. Zero is left out, since a reader takes that for a missing field. */
static inline void protobuf_put_number(protobuf *message, unsigned field, uint64_t value)
{
    if (value == 0)
        return;
    buffer_put(message, field << 3);
    buffer_put(message, value);
}

/* A string, a nested message, or a repeated integer as its varints. */
static inline void protobuf_put_bytes(protobuf *message, unsigned field, const void *bytes,
                                      size_t size)
{
    enum {
        LENGTH_DELIMITED = 2
    };
    buffer_put(message, field << 3 | LENGTH_DELIMITED);
    buffer_put(message, size);
    buffer_put_bytes(message, bytes, size);
}

/* The same for the contents of `part`, which is left empty. A failure of its own is passed on. */
static inline void protobuf_move_part(protobuf *message, unsigned field, protobuf *part)
{
    protobuf_put_bytes(message, field, part->data, part->size);
    message->failed |= part->failed;
    part->size = 0;
}
