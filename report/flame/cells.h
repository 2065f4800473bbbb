/*
 * The samples as the page needs them: summed by stack within slices that its controls can choose
 * among. To keep the page small enough for a browser, time is cut more coarsely for a large
 * profile, and for a huge one threads and then ranks are summed.
 */
#pragma once

#include "report/rows/units.h"

struct slice {
    uint32_t lane;
    uint32_t event;
    uint32_t region;
    uint32_t bin;
};

struct cell {
    struct sum sum;
    uint32_t node;
    uint32_t slice;
};

struct cells {
    GArray *slices;
    struct cell *cells; /* Sorted by node. */
    uint32_t count;
    struct units *lanes; /* Threads or ranks; NULL if everything is in lane 0. */
    uint32_t bin_count;  /* 1 if there is no timeline. */
    uint64_t bin_ns;
};

/* Sums coarsely enough to make no more than `limit` cells, if it can. */
void cells_build(struct cells *cells, const struct profile *profile, uint32_t limit);
void cells_clear(struct cells *cells);
