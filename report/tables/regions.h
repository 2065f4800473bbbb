/* The tree of regions: their exact times, beside the samples that fell in them. */
#pragma once

#include "report/rows/row.h"

/*
 * Rows in depth-first order, with siblings in order of first entry. With a `limit`, only that many
 * of the longest regions; *left_out is set to the number of others. NULL if there are none.
 */
struct table *regions_table(const struct profile *profile, size_t limit, size_t *left_out);

/* The same rows, as a JSON array. */
void regions_print_json(const struct profile *profile, size_t limit, FILE *out);
