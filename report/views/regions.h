/* The tree of regions: their exact times, beside the samples that fell in them. */
#pragma once

#include "report/views/row.h"

/* Rows in depth-first order, with siblings in order of first entry. Empty if there is no region. */
json_t *regions_build(const struct profile *profile);

/* Shows the first `limit` rows, or all for 0. */
struct table *regions_table(const struct profile *profile, const json_t *rows, size_t limit);
