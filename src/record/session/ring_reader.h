/* The reading end of a ring. Even if it is corrupt, a read stays within it and comes to an end. */
#pragma once

#include "sampler/handler/protocol.h"

/*
 * `record` lies in the ring, where the target can still write. So trust `kind` and `size`, which
 * were copied and checked against the ring, and not the record's own header. Return false if it is
 * corrupt.
 */
typedef bool record_callback(enum record_kind kind, const void *record, size_t size, void *context);

/*
 * Passes on each record that was waiting, and frees its room. *tail is the reader's own copy of
 * its position, 0 at first. Returns false, and skips what was waiting, if the ring is corrupt or
 * the callback says so.
 */
bool ring_read(struct ring *ring, uint64_t *tail, record_callback *callback, void *context);
