/*
 * Each view of `report` is built as JSON, and its text is printed from that, so the two cannot
 * disagree. These are the parts that the views have in common.
 *
 * Here and in the views, the caller owns a json_t or a table that a function returns, and releases
 * it with json_decref() or table_free().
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

/* How many of `count` rows are past `limit`. A limit of 0 allows all. */
static inline size_t row_excess(size_t count, size_t limit)
{
    return limit > 0 && count > limit ? count - limit : 0;
}

/* Prints, below a table, that `count` rows were left out; nothing if it is 0. */
void row_print_excess(size_t count, FILE *out);

/* A weight as a JSON number: in seconds for a time event, otherwise in occurrences. */
json_t *row_weight(const struct profile_event *event, double weight);

/* For an event of cycles, the seconds of CPU time that a row_weight() stands for; else NAN. */
double row_seconds(const struct profile_event *event, double value);

/* The nanoseconds that one unit of weight stands for; 0 unless the event is a clock or cycles. */
double row_ns_per_weight(const struct profile_event *event);

/* A row_weight() as people read it. Free it with g_free(). */
char *row_format(const struct profile_event *event, double value);

/* A row with the function's "name", "kind", "module", "file" and "line". */
json_t *row_for_function(const struct profile_function *function);

/*
 * Adds the first event's shares and their intervals, and under "events" those of any others.
 * `by_event` has the row's sums for each of the profile's events.
 */
void row_add_shares(json_t *row, const struct profile *profile, const struct sums *by_event);

/*
 * For each event after the first, two columns and then their cells in one row: its share and its
 * ratio to the first event. `measure` is "self" or "total".
 */
void row_add_event_columns(struct table *table, const struct profile *profile);
void row_add_event_cells(struct table *table, const struct profile *profile, const json_t *row,
                         const char *measure);

/* Two cells: the share in `measure`, and its interval. */
void row_add_share_cells(struct table *table, const json_t *row, const char *measure);

/* The last part of a path. Points into `path`. */
const char *row_base_name(const char *path);
