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
    uint32_t *of_thread;
    uint32_t *run; /* For each unit. */
    uint32_t
        *last_thread; /* For each unit; after an exec, it has the latest name. Not for ranks. */
};

struct units *units_new(const struct profile *profile, enum unit_kind kind);
void units_free(struct units *units);
typedef struct units Units; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Units, units_free)

/* A row with the unit's "name" and, as they apply, its "rank", "host", "pid" and "tid". */
json_t *units_describe(const struct profile *profile, const struct units *units, uint32_t unit);

const char *units_kind_name(enum unit_kind kind);
