#include "region/profile/table.h"

#include "region/support/array.h"

bool timer_table_reserve(struct timer_table *table, size_t thread, const struct node *root,
                         size_t count)
{
    if (!ARRAY_RESERVE(table->threads, table->capacity, thread + 1))
        return false;
    table->count = at_least(table->count, thread + 1);
    struct timer_rows *rows = &table->threads[thread];
    if (!ARRAY_RESERVE(rows->at, rows->capacity, count))
        return false;
    for (; rows->count < count; rows->count++)
        rows->at[rows->count].node =
            rows->count == 0 ? root : node_next(rows->at[rows->count - 1].node);
    return true;
}

void timer_reading_add(struct timer_reading *sum, const struct timer_reading *more)
{
    sum->ticks += more->ticks;
    sum->visits += more->visits;
    sum->shortest_inverted = at_least(sum->shortest_inverted, more->shortest_inverted);
    sum->longest = at_least(sum->longest, more->longest);
}

/* A running thread's timers are not all read at one moment, so a child can be a little ahead. */
static void fit_children(const struct timer_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        rows->at[i].children_ticks = 0;
    for (size_t i = rows->count; i-- > 0;) {
        struct timer_row *row = &rows->at[i];
        row->reading.ticks = at_least(row->reading.ticks, row->children_ticks);
        if (i > 0)
            rows->at[row->node->parent->index].children_ticks += row->reading.ticks;
    }
}

bool timer_table_add(struct timer_table *sum, const struct timer_table *more)
{
    for (size_t thread = 0; thread < more->count; thread++) {
        const struct timer_rows *rows = &more->threads[thread];
        if (!timer_table_reserve(sum, thread, rows->count > 0 ? rows->at[0].node : NULL,
                                 rows->count))
            return false;
    }
    for (size_t thread = 0; thread < more->count; thread++) {
        const struct timer_rows *rows = &more->threads[thread];
        for (size_t i = 0; i < rows->count; i++)
            timer_reading_add(&sum->threads[thread].at[i].reading, &rows->at[i].reading);
        fit_children(&sum->threads[thread]);
    }
    return true;
}

void timer_table_free(struct timer_table *table)
{
    for (size_t thread = 0; thread < table->count; thread++)
        free(table->threads[thread].at);
    free(table->threads);
    *table = (struct timer_table){0};
}
