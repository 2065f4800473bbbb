/* Measures what a region annotation costs the program that makes it. */
#pragma once

#include <stdbool.h>

/* What records the regions while they are timed. */
enum region_cost_mode {
    REGIONS_NOT_RECORDED, /* Nothing, except a launcher that this process runs under. */
    REGIONS_STOPPED,      /* A profile exists, and is stopped. */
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
bool region_cost_measure(enum region_cost_mode mode, struct region_cost *cost);
