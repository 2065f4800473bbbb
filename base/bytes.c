#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

bool buffer_reserve(struct buffer *buffer, size_t more)
{
    if (buffer->data != NULL && buffer->capacity - buffer->size >= more)
        return true;
    const size_t capacity = 2 * buffer->size + more + 256;
    uint8_t *data = realloc(buffer->data, capacity);
    if (data == NULL) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size > 0 && buffer_reserve(buffer, size)) {
        memcpy(buffer->data + buffer->size, bytes, size);
        buffer->size += size;
    }
}

void buffer_put_string(struct buffer *buffer, const char *string)
{
    if (string == NULL)
        string = "";
    buffer_put_bytes(buffer, string, strlen(string) + 1);
}

const char *cursor_get_string(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    const uint8_t *nul = start < cursor->end ? memchr(start, '\0', cursor_left(cursor)) : NULL;
    if (nul == NULL) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at = nul + 1;
    return (const char *)start;
}

struct cursor cursor_get_column(struct cursor *cursor)
{
    uint64_t size = cursor_get(cursor);
    if (size > cursor_left(cursor))
        size = cursor_fail(cursor);
    const struct cursor column = {cursor->at, cursor->at + size, cursor->failed};
    cursor->at = column.end;
    return column;
}
