/* Address ranges that may overlap, searched by address. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t start;
    uint64_t end;     /* Exclusive. */
    uint64_t max_end; /* The greatest `end` of this entry and all that are sorted before it. */
    uint64_t value;   /* The caller's own. */
};

/* Starts zeroed. A range that a search returns lasts until the next add, sort or clear. */
struct ranges {
    GArray *entries;
    bool sorted; /* Nothing was added since ranges_sort(). */
};

/* Ignores an empty range. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);

/* Call between adding and searching. */
void ranges_sort(struct ranges *ranges);

/* The range that starts last at or before `address`, whether or not it holds it; or NULL. */
const struct range *ranges_floor(const struct ranges *ranges, uint64_t address);

/*
 * The range that holds `address` and starts last, or NULL. Of those that start together, the one
 * added first.
 */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);

/* Returns the next range that holds `address`, after the result `found`; or NULL. */
const struct range *ranges_find_next(const struct ranges *ranges, uint64_t address,
                                     const struct range *found);

/* Frees the entries, and leaves the set empty. */
void ranges_clear(struct ranges *ranges);
