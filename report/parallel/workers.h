/*
 * The threads of a job, or of a run's main process, that ran side by side. Those that took turns
 * count as one worker, and those that hardly ran, such as a library's helpers, as none.
 */
#pragma once

#include "report/rows/units.h"

static const uint32_t NO_WORKER = UINT32_MAX;

/* Times are in nanoseconds. */
struct worker {
    double work_ns; /* With its share of the remainders. */
    double cpu_ns;
    uint32_t thread; /* Its busiest. */
};

struct workers {
    uint32_t count;
    struct worker *all;
    uint32_t *of_thread;  /* For each of the profile's threads; or NO_WORKER. */
    uint32_t rank_count;  /* 0 outside a job. */
    double ns_per_weight; /* Of the first event. */
    double elapsed_ns;
    bool leaves_out_mpi_set_up; /* `elapsed_ns` is without MPI_Init and MPI_Finalize. */
};

/*
 * NULL unless there are two or more, some did work, the first event goes with time, and the profile
 * `has_whole_threads`. Free it with workers_free().
 */
struct workers *workers_find(const struct profile *profile);
void workers_free(struct workers *workers);
typedef struct workers Workers; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workers, workers_free)
