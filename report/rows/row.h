/*
 * Each view of `report` is built as JSON, and its text is printed from that, so the two cannot
 * disagree. These are the parts that the views have in common.
 */
#pragma once

#include "base/json.h"
#include "base/table.h"
#include "report/profile/sums.h"

struct view_options {
    bool by_total;      /* Sort by total share, not self. */
    size_t limit;       /* Rows; 0 for all. */
    double min_percent; /* Of a branch of a tree. */
    uint32_t max_depth; /* 0 for any. */
};

/* How many of `count` rows are past a limit, where 0 means none. */
static inline size_t row_excess(size_t count, size_t limit)
{
    return limit > 0 && count > limit ? count - limit : 0;
}

/* Says so below a table, if there are any. */
void row_print_excess(size_t count, FILE *out);

/* In seconds for a time event, otherwise in occurrences. */
json_t *row_weight(const struct profile_event *event, double weight);

/* A row_weight() as people read it. Free it with g_free(). */
char *row_format(const struct profile_event *event, double value);

json_t *row_for_function(const struct profile_function *function);

/* Adds the first event's shares and their intervals, and under "events" those of any others. */
void row_add_shares(json_t *row, const struct profile *profile, const struct sums *by_event);

/* The columns for `measure`, "self" or "total", of each further event, and its ratio to the first.
 */
void row_add_event_columns(struct table *table, const struct profile *profile);
void row_add_event_cells(struct table *table, const struct profile *profile, const json_t *row,
                         const char *measure);

/* Two cells: the share in `measure`, and its interval. */
void row_add_share_cells(struct table *table, const json_t *row, const char *measure);

/* The last part of a path. */
const char *row_base_name(const char *path);
