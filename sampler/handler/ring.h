/* The writing end of a ring. Signal-safe. */
#pragma once

#include <stddef.h>

#include "sampler/handler/protocol.h"

/*
 * Returns room for a record, and in *size how much there is: at least `least` bytes. NULL if the
 * ring is too full for that. Only the ring's own thread may write, with its signals blocked.
 */
void *ring_reserve(struct ring *ring, size_t least, size_t *size);

/*
 * Publishes the `record` at the start of the reserved room. `size` includes its header, and is a
 * multiple of 8.
 */
void ring_commit(struct ring *ring, struct record *record, enum record_kind kind, size_t size);

/* The bytes that the reader has yet to take. */
size_t ring_backlog(const struct ring *ring);

/* Tells the reader that the statistics or the identity have changed. */
void ring_touch(struct ring *ring);

/* Wakes the launcher, if it sleeps. */
void ring_wake_launcher(struct shared_state *shared);
