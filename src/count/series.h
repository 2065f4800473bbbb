/* One event's counts over the runs of a command. */
#pragma once

#include <sys/resource.h>

#include "base/json.h"
#include "src/count/counter.h"

struct series;

/*
 * `only_user` is as for counted_event_find(). Fails only if the name is unknown or invalid; for one
 * that cannot be counted here, series_describe() gives the reason. Free it with series_free().
 */
struct series *series_new(const char *name, bool only_user, GError **error);
void series_free(struct series *series);

/*
 * Call these before starting the command and after waiting for it. `usage` is from wait4(), and
 * stands in for the software events where perf is forbidden.
 */
void series_begin_run(struct series *series);
void series_end_run(struct series *series, const struct rusage *usage);

/*
 * Returns a new row with "name", "value" (the mean; null with a "reason" if there is none), "unit",
 * "values", "spread_percent", "counted_percent", "includes_kernel", "derived" and "source".
 */
json_t *series_describe(const struct series *series);

/* User and system time together. */
double series_cpu_seconds(const struct rusage *usage);
