/* Readings for every region path of every thread. */
#pragma once

#include "region/support/paths.h"

struct row {
    const struct node *node;
    struct reading reading;
    uint64_t children_ticks; /* Set by table_add(). */
};

/* One thread's, by the nodes' indexes. */
struct rows {
    struct row *at;
    size_t count;
    size_t capacity;
};

/* By the threads' numbers. Starts zeroed. */
struct table {
    struct rows *threads;
    size_t count;
    size_t capacity;
};

/* Makes sure that a thread has rows for its first `count` nodes. False if memory runs out. */
bool table_reserve(struct table *table, size_t thread, const struct node *root, size_t count);

void reading_add(struct reading *sum, const struct reading *more);

static inline bool row_is_empty(const struct row *row)
{
    return row->reading.ticks == 0 && row->reading.visits == 0;
}

/* Also makes each parent at least as long as its children. False if memory runs out. */
bool table_add(struct table *sum, const struct table *more);

void table_free(struct table *table);
