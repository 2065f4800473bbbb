/* The filters that every view takes, as the user typed them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL or false lets everything through. Lists have commas between their items. */
struct profile_filter {
    const char *events;    /* Names, in the order to show them. */
    const char *threads;   /* Thread ids, or names with * and ?. */
    const char *processes; /* Process ids, or programs' names. */
    const char *ranks;     /* Numbers and ranges: 0,4-7,16-64:8. */
    const char *regions;   /* Names, or the ends of paths (outer/inner), with all inside them. */
    const char *time;      /* FROM-TO, in seconds or with a unit; either may be left out. */
    const char *focus;     /* Patterns for profile_match_functions(), one a line. */
    const char *ignore;    /* Likewise. */
    bool only_running;     /* These two choose among the samples of the wall event. */
    bool only_waiting;
};

/*
 * The position of the first item in `list` that matches `name` (in any letter case, with * and ?
 * as wildcards) or is the number *id; or -1. `id` may be NULL.
 */
int filter_find(const char *list, const char *name, const uint32_t *id);

/* Checks the syntax of a list of ranks. */
bool filter_check_ranks(const char *list, GError **error);

/* Whether `list` holds `rank`. A malformed list holds none. */
bool filter_has_rank(const char *list, uint32_t rank);

/* Appends `ranks`, an ascending array of uint32_t, as such a list. A long one ends in "...". */
void filter_format_ranks(GString *text, const GArray *ranks);

/* Parses the filter's `time` into [*from_ns, *until_ns). A NULL `range` is all time. */
bool filter_parse_time(const char *range, uint64_t *from_ns, uint64_t *until_ns, GError **error);
