/* What a thread was doing in a sample, as far as the functions of its stack tell. */
#pragma once

#include <stdbool.h>

enum activity {
    ACTIVITY_COMPUTE,
    ACTIVITY_MPI,
    ACTIVITY_OPENMP_WAITING,
    ACTIVITY_OPENMP_OVERHEAD,
    ACTIVITY_LOCK,
    ACTIVITY_IO,
    ACTIVITY_ALLOCATION,
    ACTIVITY_GPU,
    ACTIVITY_KERNEL,
    ACTIVITY_SLEEP,
    ACTIVITY_UNKNOWN, /* Of a remainder. */
    ACTIVITY_COUNT,
};

/* A static string, as views show it. */
const char *activity_name(enum activity activity);

/* Whether the program would have to do it even on one thread. */
static inline bool activity_is_work(enum activity activity)
{
    return activity == ACTIVITY_COMPUTE || (activity >= ACTIVITY_IO && activity <= ACTIVITY_KERNEL);
}

/* "MPI_Allreduce" for any of that call's symbols, in C or Fortran; else NULL. Free it with
 * g_free(). */
char *activity_mpi_call(const char *function);
