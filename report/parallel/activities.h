/* The first event's weight by activity: in all, and for each rank or thread. */
#pragma once

#include "report/rows/units.h"

/* An array of rows, heaviest first, as for functions. That of MPI has its "calls". */
json_t *activities_build(const struct profile *profile);

/* A row for each unit that has samples, with its "activities". *left_out is as for flat_build(). */
json_t *activities_by_unit(const struct profile *profile, enum unit_kind kind, size_t limit,
                           size_t *left_out);

/* Whether the rows of activities_build() hold any time in MPI or OpenMP. */
bool activities_are_parallel(const json_t *rows);

/* Those rows in a line. Free it with g_free(). */
char *activities_describe(const json_t *rows);

/* Tables of those rows, and of those of activities_by_unit() with a column for each of them. */
struct table *activities_table(const struct profile *profile, const json_t *rows);
struct table *activities_unit_table(const struct profile *profile, enum unit_kind kind,
                                    const json_t *rows, const json_t *units);
