/* The reading end of a ring. Whatever the ring holds, it reads only within it, and ends. */
#pragma once

#include "sampler/handler/protocol.h"

/* `size` has been checked; the record's own header may have changed since. */
typedef bool record_callback(enum record_kind kind, const void *record, size_t size, void *context);

/*
 * Passes on each record that was waiting, and frees its room. *tail is the reader's own copy of
 * its position, 0 at first. Returns false, and skips what was waiting, if the ring is corrupt or
 * the callback says so.
 */
bool ring_read(struct ring *ring, uint64_t *tail, record_callback *callback, void *context);
