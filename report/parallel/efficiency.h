/* How much of the workers' time was work: load balance, communication efficiency, and their
 * product. */
#pragma once

#include "report/parallel/workers.h"

/* The members are listed in prof-sample-report(1). */
json_t *efficiency_build(const struct profile *profile, const struct workers *workers);

/* The result in a line. Free it with g_free(). */
char *efficiency_describe(const json_t *efficiency);

/* A table of its regions, or NULL if it has none. */
struct table *efficiency_region_table(const json_t *efficiency, size_t limit);
