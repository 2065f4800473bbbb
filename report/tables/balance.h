/* How evenly ranks, processes or threads share each function and region. */
#pragma once

#include "report/rows/units.h"

/*
 * An object with "over", "count", "all", "functions" and "regions". A unit that never ran a
 * function counts as zero for it. Left out are ranks that did not record the first event, and
 * threads and processes with neither a sample nor a region. "functions_left_out" and
 * "regions_left_out" count the rows past the limits, which are those with the least to save.
 * options->limit is that of functions, and `region_limit` that of regions; 0 allows all.
 */
json_t *balance_build(const struct profile *profile, enum unit_kind kind,
                      const struct view_options *options, size_t region_limit);

/* Prints the result of balance_build() as tables. */
void balance_print(const struct profile *profile, const json_t *balance,
                   const struct view_options *options, FILE *out);
