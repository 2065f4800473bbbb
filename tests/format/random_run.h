/* Seeded random recordings, with an account of their contents that owes nothing to the reader. */
#pragma once

#include "report/profile/profile.h"

struct random_run {
    uint32_t seed;
    uint32_t samples;
    uint32_t rank;
    uint32_t rank_count; /* 0 for no job. */
};

/* Maps "rank tid event region stack" to a weight. */
GHashTable *ledger_new(void);

/* Writes the recording, flushing now and then, and adds its samples to `ledger` unless NULL. */
void random_run_write(const struct random_run *run, const char *path, GHashTable *ledger);

GHashTable *ledger_of(const struct profile *profile);
bool ledgers_equal(GHashTable *a, GHashTable *b);
