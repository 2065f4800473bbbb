#include "region/stream/stream.h"

#include <errno.h>
#include <stdlib.h>

enum {
    FIRST_BLOCK_SIZE = 1 << 10,
    FULL_BLOCK_SIZE = 64 << 10,
};

static struct stream_block *block_new(struct stream_set *set, size_t size)
{
    const int saved_errno = errno;
    struct stream_block *block = malloc(sizeof *block + size);
    errno = saved_errno;
    if (block == NULL)
        return NULL;
    atomic_init(&block->next, NULL);
    atomic_init(&block->end, block->data);
    block->size = size;
    set->used += size;
    return block;
}

static void free_head(struct stream *stream)
{
    struct stream_block *block = stream->head;
    stream->head = atomic_load_explicit(&block->next, memory_order_acquire);
    stream->set->used -= block->size;
    free(block);
}

struct stream *stream_new(struct stream_set *set, const struct paths *paths, uint32_t thread)
{
    struct stream *stream = aligned_alloc(_Alignof(struct stream), sizeof *stream);
    struct stream_block *block = stream != NULL ? block_new(set, FIRST_BLOCK_SIZE) : NULL;
    if (block == NULL) {
        free(stream);
        return NULL;
    }
    *stream = (struct stream){
        .at = block->data,
        .last_defined = &paths->root,
        .tail = block,
        .head = block,
        .read_to = block->data,
        .decoder.thread = thread,
        .set = set,
        .paths = paths,
    };
    stream_note_gap(stream);
    atomic_store_explicit(set->last != NULL ? &set->last->next : &set->first, stream,
                          memory_order_release);
    set->last = stream;
    return stream;
}

void stream_set_free(struct stream_set *set)
{
    for (struct stream *stream = set->first, *next; stream != NULL; stream = next) {
        next = stream->next;
        while (stream->head != NULL)
            free_head(stream);
        decoder_free(&stream->decoder);
        free(stream);
    }
}

static bool make_room(struct stream *stream, size_t size)
{
    struct stream_block *tail = LOAD(stream->tail);
    if ((size_t)(tail->data + tail->size - stream->at) >= size)
        return true;

    /* The reader cannot free a tail, so a stream that it has emptied may always have a new one. */
    const size_t block_size = at_least(at_most(2 * tail->size, FULL_BLOCK_SIZE), size);
    if (LOAD(stream->set->used) + block_size > LOAD(stream->set->limit) &&
        LOAD(stream->read_to) != stream->at)
        return false;
    struct stream_block *block = block_new(stream->set, block_size);
    if (block == NULL)
        return false;
    /* Both release: the reader starts from either, and must find the block set up and linked. */
    atomic_store_explicit(&tail->next, block, memory_order_release);
    atomic_store_explicit(&stream->tail, block, memory_order_release);
    stream->at = block->data;
    return true;
}

static bool define_paths(struct stream *stream, uint32_t last_index)
{
    while (stream->last_defined->index < last_index) {
        const struct node *node = node_next(stream->last_defined);
        if (!make_room(stream, definition_size(node->kind, node->name)))
            return false;
        stream_commit(stream,
                      store_definition(stream->at, node->parent->index, node->kind, node->name));
        stream->last_defined = node;
    }
    return true;
}

static bool write_state_after_gap(struct stream *stream, struct stream_context context,
                                  size_t next_size)
{
    if (!define_paths(stream, (uint32_t)paths_count(stream->paths) - 1) ||
        !make_room(stream, state_size(context.attributes) + next_size))
        return false;
    stream_commit(stream,
                  store_state(stream->at, context.path->index, stream->ticks, context.attributes));
    stream->has_gap = false;
    return true;
}

bool stream_prepare(struct stream *stream, size_t size, uint32_t index,
                    struct stream_context context)
{
    if ((stream->has_gap && !write_state_after_gap(stream, context, size)) ||
        !define_paths(stream, index) || !make_room(stream, size)) {
        STORE(stream->dropped, LOAD(stream->dropped) + 1);
        stream_note_gap(stream);
        return false;
    }
    struct stream_block *tail = LOAD(stream->tail);
    stream->limit = tail->data + tail->size;
    return true;
}

void stream_mark(struct stream *stream)
{
    stream->marked_block = atomic_load_explicit(&stream->tail, memory_order_acquire);
    stream->marked_end = atomic_load_explicit(&stream->marked_block->end, memory_order_acquire);
}

static struct cursor unread_part(const struct stream *stream, const struct stream_block *block)
{
    return (struct cursor){
        .at = block == stream->head ? LOAD(stream->read_to) : block->data,
        .end = block == stream->marked_block ? stream->marked_end : LOAD(block->end),
    };
}

void stream_peek(const struct stream *stream, void (*take)(struct cursor piece, void *data),
                 void *data)
{
    for (const struct stream_block *block = stream->head;; block = LOAD(block->next)) {
        take(unread_part(stream, block), data);
        if (block == stream->marked_block)
            return;
    }
}

int64_t stream_consume(struct stream *stream, prof_snapshot_callback *callback, void *data)
{
    int64_t total = 0;
    for (;;) {
        const struct cursor records = unread_part(stream, stream->head);
        const int64_t count =
            total < 0 ? 0 : decoder_run(&stream->decoder, records, callback, data);
        total = count < 0 ? -1 : total + count;
        if (stream->head == stream->marked_block)
            break;
        free_head(stream);
        STORE(stream->read_to, stream->head->data);
    }
    STORE(stream->read_to, stream->marked_end);
    return total;
}

void stream_abandon(struct stream *stream)
{
    stream_mark(stream);
    while (stream->head != stream->marked_block)
        free_head(stream);
    decoder_free(&stream->decoder);
}
