/* Groups a profile's threads into the units that ran side by side. */
#pragma once

#include "report/rows/row.h"

enum unit_kind {
    UNIT_THREAD,
    UNIT_PROCESS,
    UNIT_RANK
};

struct units {
    enum unit_kind kind;
    uint32_t count;
    uint32_t *of_thread;  /* The unit of each of the profile's threads. */
    uint32_t *run, *rank; /* For each unit. */
    /* For each unit but a rank. A thread is listed anew after an exec, and for each name. */
    uint32_t *last_thread;
};

/*
 * With UNIT_RANK, each run is a unit of the same index, even outside a job. The ranks that were
 * started below one come after those.
 */
struct units *units_new(const struct profile *profile, enum unit_kind kind);
void units_free(struct units *units);
typedef struct units Units; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Units, units_free)

/* A row with the unit's "name" and, as they apply, its "rank", "host", "pid" and "tid". */
json_t *units_describe(const struct profile *profile, const struct units *units, uint32_t unit);

/* "thread", "process" or "rank". */
const char *units_kind_name(enum unit_kind kind);
