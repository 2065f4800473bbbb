/* Adds up a profile's tallies. Free each result with g_free(). */
#pragma once

#include "report/profile/profile.h"

struct sum {
    uint64_t weight;
    uint64_t samples;
};

struct sums {
    struct sum self;  /* Of the stacks that end here. */
    struct sum total; /* Of those that pass through. Recursion counts once. */
};

static inline void sum_add(struct sum *sum, struct sum more)
{
    sum->weight += more.weight;
    sum->samples += more.samples;
}

/* One event's sums for each node. */
struct sums *sums_by_node(const struct profile *profile, uint32_t event);

/*
 * From the result of sums_by_node(), the sums for each function. [waiting] has none: see
 * sums_owner().
 */
struct sums *sums_by_function(const struct profile *profile, const struct sums *by_node);

/* Likewise for each key of any grouping of frames, such as by file. keys[frame] < key_count. */
struct sums *sums_by_key(const struct profile *profile, const struct sums *by_node,
                         const uint32_t *keys, uint32_t key_count);

/* `part` as a percentage of `whole`; 0 if `whole` is 0. */
double sums_percent(uint64_t part, uint64_t whole);

struct interval {
    double low;
    double high;
};

/*
 * The 95% interval (Wilson's) of a share in percent that was estimated from `samples` samples in
 * all. It covers the noise of sampling, not the program's own variation from run to run.
 */
struct interval sums_interval(double percent, uint64_t samples);

/* The node that gets `node`'s self weight: itself, or for [waiting] the function that waits. */
static inline uint32_t sums_owner(const struct profile *profile, uint32_t node)
{
    return profile_node_function(profile, node)->marker == MARKER_WAITING
               ? profile->nodes[node].parent
               : node;
}
