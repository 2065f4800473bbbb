#include "src/record/session/ring_reader.h"

static void release_to(struct ring *ring, uint64_t *tail, uint64_t position)
{
    *tail = position;
    /* Release: we are done reading before the writer reuses the room. */
    atomic_store_explicit(&ring->tail, position, memory_order_release);
}

bool ring_read(struct ring *ring, uint64_t *tail, record_callback *callback, void *context)
{
    /* Acquire: the records, and any rewind, were written before the head. */
    const uint64_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    if (head == *tail)
        return true;
    const uint64_t rewound_to = atomic_load_explicit(&ring->rewound_to, memory_order_relaxed);
    uint64_t position = rewound_to > *tail ? rewound_to : *tail;

    bool sound = head - position <= RING_SIZE && position % sizeof(uint64_t) == 0;
    while (sound && position != head) {
        const size_t offset = position % RING_SIZE;
        const struct record record = *(const volatile struct record *)&ring->data[offset];
        sound =
            record.size >= sizeof record && record.size % sizeof(uint64_t) == 0 &&
            record.size <= RING_SIZE - offset && record.size <= head - position &&
            (record.kind == RECORD_PADDING ||
             callback((enum record_kind)record.kind, &ring->data[offset], record.size, context));
        position += record.size;
        if (sound)
            release_to(ring, tail, position);
    }
    release_to(ring, tail, head);
    return sound;
}
