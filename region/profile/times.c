#include "region/profile/times.h"

#include <stdlib.h>
#include <string.h>

#include "region/support/errors.h"

static bool is_selected(const struct node *node, const char *kind)
{
    return node->depth > 0 && !node_is_key(node) && (kind == NULL || strcmp(node->kind, kind) == 0);
}

/*
 * Appends an entry for each selected row of one thread. `entry_of` has room for a pointer per row:
 * to the entry of the row itself, or else of its nearest selected ancestor.
 */
static void add_thread(struct prof_times *times, const struct timer_rows *rows, const char *kind,
                       struct named_times **entry_of)
{
    entry_of[0] = NULL;
    times->profiled += rows->at[0].reading.ticks;
    for (size_t i = 1; i < rows->count; i++) {
        const struct timer_row *row = &rows->at[i];
        struct named_times *parent = entry_of[i] = entry_of[row->node->parent->index];
        if (timer_row_is_empty(row) || !is_selected(row->node, kind))
            continue;
        const uint64_t ticks = row->reading.ticks;
        if (parent != NULL)
            parent->exclusive -= ticks;
        else
            times->selected += ticks;

        const struct node *same = row->node->parent;
        while (same->depth > 0 &&
               !(node_is_named(same, row->node->name) && is_selected(same, kind)))
            same = same->parent;
        const bool is_recursive = same->depth > 0;
        entry_of[i] = &times->names[times->count++];
        *entry_of[i] = (struct named_times){row->node->name, row->reading.visits,
                                            is_recursive ? 0 : ticks, ticks};
    }
}

static int by_name(const void *left, const void *right)
{
    return strncmp(((const struct named_times *)left)->name,
                   ((const struct named_times *)right)->name, MAX_TEXT);
}

static void merge_names(struct prof_times *times)
{
    qsort(times->names, times->count, sizeof *times->names, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < times->count; i++) {
        const struct named_times *next = &times->names[i];
        if (kept == 0 || by_name(&times->names[kept - 1], next) != 0) {
            times->names[kept++] = *next;
            continue;
        }
        times->names[kept - 1].visits += next->visits;
        times->names[kept - 1].inclusive += next->inclusive;
        times->names[kept - 1].exclusive += next->exclusive;
    }
    times->count = kept;
}

struct prof_times *times_by_name(const struct timer_table *table, const struct timescale *scale,
                                 const char *kind)
{
    size_t row_count = 0;
    for (size_t thread = 0; thread < table->count; thread++)
        row_count += table->threads[thread].count;
    struct prof_times *times = calloc(1, sizeof *times + row_count * sizeof *times->names);
    struct named_times **entry_of = calloc(row_count + 1, sizeof *entry_of);
    if (times == NULL || entry_of == NULL) {
        free(times);
        free(entry_of);
        set_no_memory();
        return NULL;
    }
    times->scale = *scale;
    for (size_t thread = 0; thread < table->count; thread++)
        if (table->threads[thread].count > 0)
            add_thread(times, &table->threads[thread], kind, entry_of);
    free(entry_of);
    merge_names(times);
    return times;
}

void prof_times_free(prof_times *times)
{
    free(times);
}

size_t prof_times_count(const prof_times *times)
{
    return times != NULL ? times->count : 0;
}

const char *prof_times_name(const prof_times *times, size_t index)
{
    return index < prof_times_count(times) ? times->names[index].name : NULL;
}

static struct named_times find(const prof_times *times, const char *name)
{
    const struct named_times none = {.name = name};
    const struct named_times *found =
        times != NULL && name != NULL
            ? bsearch(&none, times->names, times->count, sizeof none, by_name)
            : NULL;
    return found != NULL ? *found : none;
}

double prof_times_inclusive(const prof_times *times, const char *name)
{
    return times != NULL ? timescale_seconds(&times->scale, find(times, name).inclusive) : 0;
}

double prof_times_exclusive(const prof_times *times, const char *name)
{
    return times != NULL ? timescale_seconds(&times->scale, find(times, name).exclusive) : 0;
}

uint64_t prof_times_visits(const prof_times *times, const char *name)
{
    return find(times, name).visits;
}

double prof_times_selected(const prof_times *times)
{
    return times != NULL ? timescale_seconds(&times->scale, times->selected) : 0;
}

double prof_times_profiled(const prof_times *times)
{
    return times != NULL ? timescale_seconds(&times->scale, times->profiled) : 0;
}
