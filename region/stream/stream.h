/*
 * A queue of one thread's records for one channel. One thread writes while another reads, and
 * neither waits for the other.
 */
#pragma once

#include "region/stream/decoder.h"

struct block {
    struct block *_Atomic next; /* Stored after the last change to `end`. */
    uint8_t *_Atomic end;       /* Of the whole records. */
    size_t size;
    uint8_t data[];
};

/* The streams of one channel, and the memory that they share. */
struct stream_set {
    _Atomic size_t limit;
    _Atomic size_t used;
    struct stream *_Atomic first; /* Any thread may walk the list. */
    struct stream *last;
};

struct stream {
    /* The writer's. */
    uint8_t *at;
    uint8_t *limit; /* Pulled back to `at` after a gap, so that one test notices both. */
    uint64_t ticks;
    const struct node *last_defined;
    struct block *_Atomic tail;
    bool has_gap;
    _Atomic uint64_t dropped;

    /* The reader's. */
    _Alignas(64) struct block *head;
    const uint8_t *_Atomic read_to;
    struct block *marked_block;
    const uint8_t *marked_end;
    struct prof_snapshot decoder;

    /* Constant. */
    struct stream_set *set;
    const struct paths *paths;
    struct stream *_Atomic next;
};

/* What the writer's thread was in before a record, should the reader have missed it. */
struct context {
    const struct node *path;
    const struct attributes *attributes;
};

/* Adds a stream to the set, for one caller at a time. NULL if memory runs out. */
struct stream *stream_new(struct stream_set *set, const struct paths *paths, uint32_t thread);

/* When neither side will use its streams again. */
void stream_set_free(struct stream_set *set);

/* The writer's side. */

/* Says that snapshots were missed, so that the next one comes with its context. */
static inline void stream_note_gap(struct stream *stream)
{
    stream->has_gap = true;
    stream->limit = stream->at;
}

/* Writes the definitions and context that a record lacks and makes room, or counts a drop. */
bool stream_prepare(struct stream *stream, size_t size, uint32_t index, struct context context);

static inline bool stream_is_ready(const struct stream *stream, size_t size, uint32_t index)
{
    return (size_t)(stream->limit - stream->at) >= size && index <= stream->last_defined->index;
}

/* Starts a snapshot that the stream is ready for. Times must not run backwards. */
static inline uint8_t *stream_start(struct stream *stream, enum record_type type, uint64_t operand,
                                    uint64_t now)
{
    const uint64_t since = now - stream->ticks;
    stream->ticks = now;
    return varint_store(store_head(stream->at, type, operand), since);
}

static inline void stream_commit(struct stream *stream, uint8_t *end)
{
    stream->at = end;
    /* Release, so that the reader sees the bytes before it sees their end. */
    atomic_store_explicit(&LOAD(stream->tail)->end, end, memory_order_release);
}

/* The reader's side. */

/* Marks the end of what has been written so far. */
void stream_mark(struct stream *stream);

/* Whether there are unread records before the mark. */
static inline bool stream_has_marked(const struct stream *stream)
{
    return stream->marked_end != NULL && stream->marked_end != LOAD(stream->read_to);
}

/* Passes the unread records before the mark to `take`, in pieces, and leaves them unread. */
void stream_peek(const struct stream *stream, void (*take)(struct cursor piece, void *data),
                 void *data);

/* Decodes the records before the mark and frees their memory. Returns as decoder_run() does. */
int64_t stream_consume(struct stream *stream, prof_snapshot_callback *callback, void *data);

/* Frees what the reader can without the writer's knowledge, for a reader that will not be back. */
void stream_abandon(struct stream *stream);
