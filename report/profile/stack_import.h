/* Finds the place in a profile's tree of each sampled stack of one recording. */
#pragma once

#include "report/profile/builder.h"

struct placer;

struct placer *placer_new(struct builder *builder, const struct recording *recording);
void placer_free(struct placer *placer);
typedef struct placer Placer; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Placer, placer_free)

/*
 * For the builder's tallies and samples from these on. A tally's `node` must hold the file's stack
 * and a sample's its tally; both become nodes. False if the tree is out of all proportion.
 */
bool placer_place(struct placer *placer, uint32_t first_tally, uint32_t first_sample);
