/* One row for each function, line, file, module, thread, process or rank. */
#pragma once

#include "report/rows/row.h"

enum grouping {
    BY_FUNCTION,
    BY_LINE, /* These two need a profile `with_lines`. */
    BY_FILE,
    BY_MODULE,
    BY_THREAD, /* These two need one without `merge_threads`. */
    BY_PROCESS,
    BY_RANK,
    GROUPING_COUNT,
};

/* "function", and so on. */
const char *flat_grouping_name(enum grouping grouping);

/*
 * An array of rows, heaviest first. The profile must have an event. *left_out is set to the number
 * of rows past the limit.
 */
json_t *flat_build(const struct profile *profile, enum grouping grouping,
                   const struct view_options *options, size_t *left_out);

/* A table of the rows that flat_build() returned for the same arguments. */
struct table *flat_table(const struct profile *profile, enum grouping grouping,
                         const struct view_options *options, const json_t *rows);
