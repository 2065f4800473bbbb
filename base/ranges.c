/*
 * The entries are sorted by start. A search finds the last one that starts at or before the
 * address, then walks backwards for one that also ends after it. It can stop as soon as `max_end`
 * shows that no earlier entry extends that far.
 */

#include "base/ranges.h"

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
    if (start >= end)
        return;
    if (!ranges->entries)
        ranges->entries = g_array_new(false, false, sizeof(struct range));
    const struct range range = {.start = start, .end = end, .value = value};
    g_array_append_val(ranges->entries, range);
    ranges->sorted = false;
}

/*
 * Searches run backwards, so of equal starts the first added goes last. During the sort, `max_end`
 * holds each entry's index.
 */
static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->max_end < b->max_end) - (a->max_end > b->max_end);
}

void ranges_sort(struct ranges *ranges)
{
    ranges->sorted = true;
    if (!ranges->entries)
        return;
    struct range *entries = (struct range *)ranges->entries->data;
    for (guint i = 0; i < ranges->entries->len; i++)
        entries[i].max_end = i;
    g_array_sort(ranges->entries, compare_ranges);
    uint64_t max_end = 0;
    for (guint i = 0; i < ranges->entries->len; i++)
        entries[i].max_end = max_end = MAX(max_end, entries[i].end);
}

const struct range *ranges_floor(const struct ranges *ranges, uint64_t address)
{
    if (!ranges->entries)
        return NULL;
    const struct range *entries = (const struct range *)ranges->entries->data;
    size_t low = 0, high = ranges->entries->len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (entries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &entries[low - 1] : NULL;
}

const struct range *ranges_find_next(const struct ranges *ranges, uint64_t address,
                                     const struct range *found)
{
    const struct range *first = (const struct range *)ranges->entries->data;
    while (found > first && (--found)->max_end > address)
        if (found->end > address)
            return found;
    return NULL;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    const struct range *floor = ranges_floor(ranges, address);
    return floor ? ranges_find_next(ranges, address, floor + 1) : NULL;
}

void ranges_clear(struct ranges *ranges)
{
    g_clear_pointer(&ranges->entries, g_array_unref);
    ranges->sorted = false;
}
