#include "region/stream/decoder.h"

#include <errno.h>

#include "region/support/array.h"

/* The functions that read a record return 0 or an errno. */

static bool is_key(const struct prof_snapshot *decoder, uint64_t index)
{
    return index - 1 < decoder->last_definition && decoder->definitions[index].depth == 0;
}

static bool is_path(const struct prof_snapshot *decoder, uint64_t index)
{
    return index - 1 < decoder->last_definition && decoder->definitions[index].depth != 0;
}

static int read_definition(struct prof_snapshot *decoder, struct cursor *records, uint64_t parent)
{
    const char *kind = cursor_get_string(records);
    const char *name = cursor_get_string(records);
    const size_t index = decoder->last_definition + 1;
    if (records->failed || (parent != 0 && !is_path(decoder, parent)) || index > MAX_PATHS)
        return EBADMSG;
    if (!ARRAY_RESERVE(decoder->definitions, decoder->definition_capacity, index + 1))
        return ENOMEM;
    const uint32_t depth = *kind == '\0' ? 0 : decoder->definitions[parent].depth + 1;
    if (depth > MAX_DEPTH)
        return EBADMSG;
    const size_t size = (size_t)((const char *)records->at - kind);
    char *text = malloc(size);
    if (text == NULL)
        return ENOMEM;
    memcpy(text, kind, size);
    decoder->definitions[index] =
        (struct definition){text, text + (name - kind), (uint32_t)parent, depth};
    decoder->last_definition = index;
    return 0;
}

static inline int read_attribute(struct prof_snapshot *decoder, struct cursor *records,
                                 uint64_t type, uint64_t key)
{
    const char *string = type == RECORD_STRING ? cursor_get_string(records) : NULL;
    const int64_t integer = string == NULL ? (int64_t)unzigzag(cursor_get(records)) : 0;
    if (!is_key(decoder, key) || decoder->attributes.count == MAX_DEPTH)
        return EBADMSG;
    decoder->name = decoder->definitions[key].name;
    const bool pushed =
        attributes_push(&decoder->attributes, (uint32_t)key, decoder->name, string, integer);
    return pushed ? 0 : ENOMEM;
}

static uint64_t type_of(uint64_t head)
{
    return head & ((1U << RECORD_TYPE_BITS) - 1);
}

static int read_state(struct prof_snapshot *decoder, struct cursor *records, uint64_t path)
{
    if (path != 0 && !is_path(decoder, path))
        return EBADMSG;
    decoder->path = (uint32_t)path;
    decoder->ticks = cursor_get(records);
    decoder->attributes.count = 0;
    int failure = 0;
    for (uint64_t left = cursor_get(records); left > 0 && failure == 0; left--) {
        const uint64_t head = cursor_get(records);
        failure = read_attribute(decoder, records, type_of(head), head >> RECORD_TYPE_BITS);
    }
    return failure;
}

static inline int enter_path(struct prof_snapshot *decoder, uint64_t path)
{
    if (!is_path(decoder, path))
        return EBADMSG;
    decoder->path = (uint32_t)path;
    decoder->name = decoder->definitions[path].name;
    return 0;
}

static inline int read_snapshot(struct prof_snapshot *decoder, struct cursor *records,
                                uint64_t type, uint64_t operand)
{
    decoder->ticks += cursor_get(records);
    switch (type) {
    case RECORD_BEGIN:
        decoder->type = PROF_SNAPSHOT_BEGIN;
        return enter_path(decoder, operand);
    case RECORD_END:
        decoder->type = PROF_SNAPSHOT_END;
        return enter_path(decoder, decoder->path);
    case RECORD_ATTRIBUTE_END:
        decoder->type = PROF_SNAPSHOT_ATTRIBUTE_END;
        if (operand >= decoder->attributes.count)
            return EBADMSG;
        decoder->name = decoder->attributes.keys[decoder->attributes.count - 1 - operand];
        return 0;
    case RECORD_TOTAL:
        decoder->type = PROF_SNAPSHOT_TOTAL;
        decoder->total.visits = cursor_get(records);
        decoder->total.inclusive = cursor_get(records);
        decoder->total.exclusive = cursor_get(records);
        return enter_path(decoder, operand);
    default:
        decoder->type = PROF_SNAPSHOT_ATTRIBUTE_BEGIN;
        return read_attribute(decoder, records, type, operand);
    }
}

int64_t decoder_run(struct prof_snapshot *decoder, struct cursor records,
                    prof_snapshot_callback *callback, void *data)
{
    int64_t count = 0;
    while (cursor_left(&records) > 0) {
        const uint64_t head = cursor_get(&records);
        const uint64_t type = type_of(head);
        const uint64_t operand = head >> RECORD_TYPE_BITS;
        const int failure = type <= RECORD_TOTAL   ? read_snapshot(decoder, &records, type, operand)
                            : type == RECORD_STATE ? read_state(decoder, &records, operand)
                                                   : read_definition(decoder, &records, operand);
        if (failure != 0 || records.failed) {
            errno = failure != 0 ? failure : EBADMSG;
            return -1;
        }
        if (type > RECORD_TOTAL)
            continue;

        count++;
        if (callback != NULL)
            callback(decoder, data);
        if (type == RECORD_END)
            decoder->path = decoder->definitions[decoder->path].parent;
        else if (type == RECORD_ATTRIBUTE_END)
            attributes_remove(&decoder->attributes, decoder->attributes.count - 1 - operand);
    }
    return count;
}

void decoder_set_scale(struct prof_snapshot *decoder, const struct timescale *scale)
{
    if (decoder->type != 0)
        decoder->earliest_ns = prof_snapshot_time_ns(decoder);
    decoder->scale = *scale;
}

void decoder_put_definition(const struct prof_snapshot *decoder, size_t index,
                            struct buffer *records)
{
    const struct definition *it = &decoder->definitions[index];
    if (!buffer_reserve(records, definition_size(it->kind, it->name)))
        return;
    uint8_t *end = store_definition(records->data + records->size, it->parent, it->kind, it->name);
    records->size = (size_t)(end - records->data);
}

void decoder_put_state(const struct prof_snapshot *decoder, struct buffer *records)
{
    if (!buffer_reserve(records, state_size(&decoder->attributes)))
        return;
    uint8_t *end = store_state(records->data + records->size, decoder->path, decoder->ticks,
                               &decoder->attributes);
    records->size = (size_t)(end - records->data);
}

void decoder_free(struct prof_snapshot *decoder)
{
    for (size_t i = 1; i <= decoder->last_definition; i++)
        free(decoder->definitions[i].kind);
    free(decoder->definitions);
    attributes_free(&decoder->attributes);
    *decoder = (struct prof_snapshot){0};
}
