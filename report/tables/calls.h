/* Trees of calls, as rows in depth-first order that each have a "depth". */
#pragma once

#include "report/rows/row.h"

enum direction {
    TO_CALLEES,
    TO_CALLERS
};

/*
 * With `roots` NULL, the whole profile from the programs down, or from the sampled functions up.
 * Otherwise the callees or callers of each function f with roots[f]. The profile must have an
 * event.
 */
json_t *calls_build(const struct profile *profile, enum direction direction, const bool *roots,
                    const struct view_options *options);

/* A table of the rows that calls_build() returned for the same `direction`. */
struct table *calls_table(const struct profile *profile, enum direction direction,
                          const json_t *rows);
