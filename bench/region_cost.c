#include "bench/region_cost.h"

#include <stdlib.h>
#include <time.h>

#include "region/prof-sample.h"
#include "region/shared/clock.h"

enum {
    BATCHES = 101,
    PAIRS = 2000,
    /* Entries and exits are timed apart by nesting them, no deeper than fits the L1 cache. */
    NEST_DEPTH = 100,
};

enum figure {
    ENTRY,
    EXIT,
    PAIR,
    BUILT_NAME_PAIR,
    CLOCK,
    FIGURE_COUNT,
};

/* Nanoseconds for each of `count` things done since *since, which it resets to now. */
static double lap(uint64_t *since, int count, double clock_cost)
{
    const uint64_t before = *since;
    *since = clock_ns(CLOCK_MONOTONIC);
    const double ns = (double)(*since - before) - clock_cost;
    return ns > 0 ? ns / count : 0;
}

static void run_batch(double figures[FIGURE_COUNT][BATCHES], int batch)
{
    char built_name[32];
    snprintf(built_name, sizeof built_name, "solve level %d", batch % 2);

    uint64_t since = clock_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < PAIRS; i++)
        clock_ns(CLOCK_MONOTONIC);
    const double clock_cost = figures[CLOCK][batch] = lap(&since, PAIRS + 1, 0);
    for (int i = 0; i < PAIRS; i++) {
        PROF_BEGIN("pair");
        PROF_END("pair");
    }
    figures[PAIR][batch] = lap(&since, PAIRS, clock_cost);
    for (int i = 0; i < PAIRS; i++) {
        PROF_BEGIN(built_name);
        PROF_END(built_name);
    }
    figures[BUILT_NAME_PAIR][batch] = lap(&since, PAIRS, clock_cost);
    for (int round = 0; round < 2; round++) { /* The first warms the cache. */
        for (int i = 0; i < NEST_DEPTH; i++)
            PROF_BEGIN("nest");
        figures[ENTRY][batch] = lap(&since, NEST_DEPTH, clock_cost);
        for (int i = 0; i < NEST_DEPTH; i++)
            PROF_END("nest");
        figures[EXIT][batch] = lap(&since, NEST_DEPTH, clock_cost);
    }
}

static int ascending(const void *left, const void *right)
{
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double median(double values[BATCHES])
{
    qsort(values, BATCHES, sizeof *values, ascending);
    return values[BATCHES / 2];
}

bool region_cost_measure(enum region_cost_mode mode, struct region_cost *cost)
{
    prof_profile *profile = NULL;
    prof_channel *channel = NULL;
    bool is_ready = true;
    if (mode == REGIONS_STOPPED)
        is_ready = (profile = prof_profile_create()) != NULL;
    else if (mode == REGIONS_PROFILED)
        is_ready = prof_profile_start(profile = prof_profile_create()) == 0;
    else if (mode == REGIONS_TRACED)
        is_ready = prof_channel_start(channel = prof_channel_create(PROF_TRACE)) == 0;

    if (is_ready) {
        double figures[FIGURE_COUNT][BATCHES];
        for (int batch = 0; batch < BATCHES; batch++)
            run_batch(figures, batch);
        *cost = (struct region_cost){median(figures[ENTRY]), median(figures[EXIT]),
                                     median(figures[PAIR]), median(figures[BUILT_NAME_PAIR]),
                                     median(figures[CLOCK])};
    }
    prof_channel_destroy(channel);
    prof_profile_destroy(profile);
    return is_ready;
}
