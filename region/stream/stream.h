/*
 * A queue of one thread's records for one channel, as a list of blocks. One thread writes while
 * another reads, and neither waits for the other.
 *
 * Records are relative to those before them: a time is a difference, and an end names no region. So
 * after a gap, in which snapshots were dropped or the channel was stopped, the writer first
 * restates all that is open.
 */
#pragma once

#include "region/stream/decoder.h"

struct stream_block {
    struct stream_block *_Atomic next; /* Stored after the last change to `end`. */
    uint8_t *_Atomic end;              /* Of the whole records. */
    size_t size;
    uint8_t data[];
};

/* The streams of one channel, and the memory that they share. */
struct stream_set {
    _Atomic size_t limit; /* In bytes of blocks, as is `used`. */
    _Atomic size_t used;
    struct stream *_Atomic first; /* Any thread may walk the list. */
    struct stream *last;
};

struct stream {
    /* The writer's. */
    uint8_t *at;
    /* The end of the room. A gap pulls it back to `at`, so one test finds a full block or a gap. */
    uint8_t *limit;
    uint64_t ticks; /* The time of the last snapshot. */
    const struct node *last_defined;
    struct stream_block *_Atomic tail;
    bool has_gap;
    _Atomic uint64_t dropped;

    /* The reader's. */
    _Alignas(64) struct stream_block *head;
    const uint8_t *_Atomic read_to;
    struct stream_block *marked_block;
    const uint8_t *marked_end;
    struct prof_snapshot decoder;

    /* Constant. */
    struct stream_set *set;
    const struct paths *paths;
    struct stream *_Atomic next;
};

/* What the writer's thread had open just before a record. It is written out after a gap. */
struct stream_context {
    const struct node *path;
    const struct attributes *attributes;
};

/*
 * Adds a stream to the set, which owns it. `paths` is the tree of the thread with this number, and
 * must outlast the stream. For one caller at a time. NULL if memory runs out.
 */
struct stream *stream_new(struct stream_set *set, const struct paths *paths, uint32_t thread);

/* Frees the streams, once neither side will use them again. The set is not reset. */
void stream_set_free(struct stream_set *set);

/* The writer's side. */

/* Says that snapshots were missed, so that the next one comes with its context. */
static inline void stream_note_gap(struct stream *stream)
{
    stream->has_gap = true;
    stream->limit = stream->at;
}

/*
 * Makes the stream ready for a record of up to `size` bytes that refers to the path or key `index`,
 * by writing the definitions and context that the reader lacks. If there is no room, counts a drop
 * and returns false.
 */
bool stream_prepare(struct stream *stream, size_t size, uint32_t index,
                    struct stream_context context);

/* Whether such a record can do without stream_prepare(). */
static inline bool stream_is_ready(const struct stream *stream, size_t size, uint32_t index)
{
    return (size_t)(stream->limit - stream->at) >= size && index <= stream->last_defined->index;
}

/*
 * Starts a snapshot that the stream is ready for, and returns where the rest of it goes. Times must
 * not run backwards.
 */
static inline uint8_t *stream_start(struct stream *stream, enum record_type type, uint64_t operand,
                                    uint64_t now)
{
    const uint64_t since = now - stream->ticks;
    stream->ticks = now;
    return varint_store(store_head(stream->at, type, operand), since);
}

/* Publishes the record that ends at `end`. */
static inline void stream_commit(struct stream *stream, uint8_t *end)
{
    stream->at = end;
    /* Release, so that the reader sees the bytes before it sees their end. */
    atomic_store_explicit(&LOAD(stream->tail)->end, end, memory_order_release);
}

/* The reader's side. */

/*
 * Marks the end of what has been written so far. Peeking and consuming need a mark, and stop at it.
 */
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

/*
 * For a reader that will not be back: frees all but the block that the writer may still be using.
 */
void stream_abandon(struct stream *stream);
