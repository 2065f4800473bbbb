/* The answer to a query. */
#pragma once

#include "region/prof-sample.h"
#include "region/profile/table.h"

/* In ticks. */
struct named_times {
    const char *name; /* A node's, so it lasts. */
    uint64_t visits;
    uint64_t inclusive;
    uint64_t exclusive;
};

struct prof_times {
    struct timescale scale;
    uint64_t selected;
    uint64_t profiled;
    size_t count;
    struct named_times names[];
};

/* `kind` may be NULL. Fails through set_error(). */
struct prof_times *times_by_name(const struct table *table, const struct timescale *scale,
                                 const char *kind);
