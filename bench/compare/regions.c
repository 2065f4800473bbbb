/*
 * The cost of a region's begin and end through the shared library, beside clock_gettime(), in one
 * thread and with every processor annotating. Run it alone, and under prof-sample.
 */

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "bench/region_cost.h"
#include "region/prof-sample.h"

static _Atomic bool is_done;

static void *annotate(void *unused)
{
    while (!is_done) {
        PROF_BEGIN("pair");
        PROF_END("pair");
    }
    return unused;
}

static void print_row(const char *title, enum region_cost_mode mode, int threads)
{
    pthread_t others[CPU_SETSIZE];
    is_done = false;
    for (int i = 1; i < threads; i++)
        if (pthread_create(&others[i], NULL, annotate, NULL) != 0)
            exit(EXIT_FAILURE);
    struct region_cost cost;
    if (!region_cost_measure(mode, &cost))
        exit(EXIT_FAILURE);
    is_done = true;
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    printf("%-18s %7d %7.1f %7.1f %7.1f %11.1f %14.1f %11.2f\n", title, threads, cost.entry,
           cost.exit, cost.pair, cost.built_name_pair, cost.clock_gettime,
           cost.pair / cost.clock_gettime);
}

int main(void)
{
    cpu_set_t processors;
    sched_getaffinity(0, sizeof processors, &processors);
    const bool has_launcher = prof_is_tracking();
    const char *const titles[] = {
        [REGIONS_NOT_RECORDED] = has_launcher ? "under prof-sample" : "nothing records",
        [REGIONS_STOPPED] = "profile, stopped",
        [REGIONS_PROFILED] = "profile",
        [REGIONS_TRACED] = "trace",
    };
    printf("%-18s %7s %7s %7s %7s %11s %14s %11s\n", "ns", "threads", "entry", "exit", "pair",
           "built name", "clock_gettime", "pair/clock");
    const enum region_cost_mode last = has_launcher ? REGIONS_NOT_RECORDED : REGIONS_TRACED;
    for (enum region_cost_mode mode = REGIONS_NOT_RECORDED; mode <= last; mode++) {
        print_row(titles[mode], mode, 1);
        print_row(titles[mode], mode, CPU_COUNT(&processors));
    }
    return EXIT_SUCCESS;
}
