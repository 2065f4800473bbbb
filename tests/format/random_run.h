/* Writes seeded random recordings, and notes what they hold without using the reader. */
#pragma once

#include "report/profile/profile.h"

struct random_run {
    uint32_t seed;
    uint32_t samples;
    uint32_t rank;
    uint32_t rank_count; /* 0 for no job. */
};

/* An empty table from "rank tid event region stack" to a weight. The caller owns it. */
GHashTable *stack_weights_new(void);

/* Writes the recording, flushing now and then, and adds its samples to `weights` unless NULL. */
void random_run_write(const struct random_run *run, const char *path, GHashTable *weights);

/* A new such table of the profile's tallies, to compare with what was written. */
GHashTable *stack_weights_of(const struct profile *profile);
bool stack_weights_equal(GHashTable *a, GHashTable *b);
