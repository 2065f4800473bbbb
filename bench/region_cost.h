/* What an annotation costs the program that makes it. */
#pragma once

#include <stdbool.h>

enum region_watcher {
    REGIONS_UNWATCHED, /* Or by the launcher, if this process runs under one. */
    REGIONS_STOPPED,   /* A profile exists, and is stopped. */
    REGIONS_PROFILED,
    REGIONS_TRACED,
};

/* Nanoseconds: the median over many short batches, with a clock_gettime() timed between them. */
struct region_cost {
    double entry;
    double exit;
    double pair;            /* A begin and its end, back to back in a loop. */
    double built_name_pair; /* The same, with a name that is not a literal. */
    double clock_gettime;
};

/* Takes about 50 ms. Any number of threads may measure at once. False if memory runs out. */
bool region_cost_measure(enum region_watcher watcher, struct region_cost *cost);
