/* One event's counts over the runs of a command. */
#pragma once

#include <sys/resource.h>

#include "base/json.h"
#include "src/count/counter.h"

struct series;

/* NULL only if there is no such name. An event that cannot be counted keeps the reason. */
struct series *series_new(const char *name, bool only_user, GError **error);
void series_free(struct series *series);

/* Around each run. `usage` stands in for the software events where perf is forbidden. */
void series_begin_run(struct series *series);
void series_end_run(struct series *series, const struct rusage *usage);

/*
 * "name", "value" (the mean; null with a "reason" if there is none), "unit", "values",
 * "spread_percent", "counted_percent", "includes_kernel", "derived" and "source".
 */
json_t *series_describe(const struct series *series);

double series_cpu_seconds(const struct rusage *usage);
