/* A table of timer readings, with a row for every region path of every thread. */
#pragma once

#include "region/support/paths.h"

struct timer_row {
    const struct node *node; /* Borrowed from the thread's tree, which is never freed. */
    struct timer_reading reading;
    uint64_t children_ticks; /* Set by timer_table_add(). */
};

/* One thread's, by the nodes' indexes. */
struct timer_rows {
    struct timer_row *at;
    size_t count;
    size_t capacity;
};

/* By the threads' numbers. Starts zeroed. */
struct timer_table {
    struct timer_rows *threads;
    size_t count;
    size_t capacity;
};

/*
 * Makes sure that the thread with this number has rows for the first `count` nodes of the tree at
 * `root`. New rows read zero. False if memory runs out.
 */
bool timer_table_reserve(struct timer_table *table, size_t thread, const struct node *root,
                         size_t count);

void timer_reading_add(struct timer_reading *sum, const struct timer_reading *more);

static inline bool timer_row_is_empty(const struct timer_row *row)
{
    return row->reading.ticks == 0 && row->reading.visits == 0;
}

/*
 * Adds `more` to `sum` row by row, and makes each parent at least as long as its children. If
 * memory runs out, adds nothing and returns false.
 */
bool timer_table_add(struct timer_table *sum, const struct timer_table *more);

/* Frees the rows and leaves the table empty. */
void timer_table_free(struct timer_table *table);
