/*
 * The samples as the page needs them: summed by stack within slices that its controls can choose
 * among. To keep the page small enough for a browser, time is cut more coarsely for a large
 * profile, and for a huge one threads and then ranks are summed.
 */
#pragma once

#include "report/rows/units.h"

/* The finest part of a profile that the page's controls can choose. */
struct flame_slice {
    uint32_t lane; /* A thread or rank: a unit of `lanes`. */
    uint32_t event;
    uint32_t region;
    uint32_t bin; /* An interval of the timeline. */
};

/* The sum of one stack's samples in one slice. */
struct cell {
    struct sum sum;
    uint32_t node;
    uint32_t slice;
};

struct cells {
    GArray *slices;     /* struct flame_slice */
    struct cell *cells; /* Sorted by node. */
    uint32_t count;
    struct units *lanes; /* Threads or ranks; NULL if everything is in lane 0. */
    uint32_t bin_count;  /* 1 if there is no timeline. */
    uint64_t bin_ns;
};

/*
 * Fills in *cells, coarsely enough to make no more than `limit` if it can. A timeline needs a
 * profile loaded `with_samples`. Free the contents with cells_clear().
 */
void cells_build(struct cells *cells, const struct profile *profile, uint32_t limit);
void cells_clear(struct cells *cells);
