/* Damages recordings and feeds them to every reader, for the property tests and the fuzzer. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Changes up to `room` bytes at `data`, of which `size` are in use, and returns the new size. */
typedef size_t mutator(uint8_t *data, size_t size, size_t room);

/*
 * Returns the recording with one chunk dropped, doubled, retyped or changed inside a column, and
 * with checksums that are right again. The caller owns the result. NULL if it has no chunk.
 */
GBytes *hostile_damage(const uint8_t *data, size_t size, uint32_t seed, mutator *mutate);

/*
 * Puts the bytes through every view and through merge, and aborts if a profile's invariants fail.
 * Returns whether they could be read.
 */
bool hostile_exercise(const uint8_t *data, size_t size);
