/* Sums a table of timer readings by region name, to answer prof_profile_query(). */
#pragma once

#include "region/prof-sample.h"
#include "region/profile/table.h"

/* In ticks. */
struct named_times {
    const char *name; /* Borrowed from a node, which is never freed. */
    uint64_t visits;
    uint64_t inclusive;
    uint64_t exclusive;
};

struct prof_times {
    struct timescale scale;
    uint64_t selected; /* Ticks in any region of the kind asked for. */
    uint64_t profiled; /* Ticks that threads lived while the profile ran. */
    size_t count;
    struct named_times names[];
};

/*
 * Sums the regions of `kind`, or all if it is NULL. Free the result with prof_times_free(). If
 * memory runs out, calls set_error() and returns NULL.
 */
struct prof_times *times_by_name(const struct timer_table *table, const struct timescale *scale,
                                 const char *kind);
