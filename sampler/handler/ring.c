#include "sampler/handler/ring.h"

#include "unwind/arch/handler/syscall.h"

/* The writer's own positions need no ordering. */
static uint64_t own(const _Atomic uint64_t *position)
{
    return atomic_load_explicit(position, memory_order_relaxed);
}

size_t ring_backlog(const struct ring *ring)
{
    /* Acquire: the reader is done with all that lies before the tail. */
    const uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    const uint64_t rewound_to = own(&ring->rewound_to);
    const uint64_t backlog = own(&ring->head) - (tail > rewound_to ? tail : rewound_to);
    return backlog < RING_SIZE ? backlog : RING_SIZE;
}

void *ring_reserve(struct ring *ring, size_t least, size_t *size)
{
    /* In whole words even if the program has overwritten the positions. */
    const size_t backlog = ring_backlog(ring);
    size_t room = (RING_SIZE - backlog) & -sizeof(uint64_t);
    size_t offset = own(&ring->head) % RING_SIZE & -sizeof(uint64_t);
    const size_t to_end = RING_SIZE - offset;

    if (backlog == 0 && offset != 0) {
        /* Starting over keeps the memory in use small, and in the cache. */
        const uint64_t start = own(&ring->head) + to_end;
        atomic_store_explicit(&ring->rewound_to, start, memory_order_relaxed);
        /* Release: a reader that sees this head must see the rewind. */
        atomic_store_explicit(&ring->head, start, memory_order_release);
        offset = 0;
    } else if (to_end < least && to_end < room) {
        ring_commit(ring, (struct record *)&ring->data[offset], RECORD_PADDING, to_end);
        room -= to_end;
        offset = 0;
    }
    *size = room < RING_SIZE - offset ? room : RING_SIZE - offset;
    return *size >= least ? &ring->data[offset] : NULL;
}

void ring_commit(struct ring *ring, struct record *record, enum record_kind kind, size_t size)
{
    *record = (struct record){kind, (uint32_t)size};
    /* Release: the record is whole before the reader learns of it. */
    atomic_store_explicit(&ring->head, own(&ring->head) + size, memory_order_release);
}

void ring_touch(struct ring *ring)
{
    /* Release: the changes come before the version that announces them. */
    atomic_store_explicit(&ring->version, own(&ring->version) + 1, memory_order_release);
}

void ring_wake_launcher(struct shared_state *shared)
{
    if (atomic_exchange(&shared->launcher_asleep, 0) != 0)
        SYSCALL(futex, &shared->launcher_asleep, FUTEX_WAKE, 1);
}
