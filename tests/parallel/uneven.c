/*
 * Two ranks, or else two threads. In each round both work for 48 ms, then the first for 40 ms
 * alone, then the second for 12 ms. It prints the load balance and communication efficiency that it
 * has measured. With an argument, ranks sleep while they wait.
 */

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/parallel/burn.h"

#ifdef _OPENMP
#include <omp.h>
#include <prof-sample.h>
#else
#include <mpi.h>
#define PROF_BEGIN(name)
#define PROF_END(name)
#endif

enum {
    ROUNDS = 10
};

static bool sleeps;

SEPARATE static long together(void)
{
    return BURN(48000);
}

SEPARATE static long serial(void)
{
    return BURN(40000);
}

SEPARATE static long afterwards(void)
{
    return BURN(12000);
}

static void wait_for_all(void)
{
#ifdef _OPENMP
#pragma omp barrier
#else
    if (!sleeps) {
        MPI_Barrier(MPI_COMM_WORLD);
        return;
    }
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;)
        usleep(1000);
#endif
}

static long run(int who)
{
    long work_us = 0;
    for (int round = 0; round < ROUNDS; round++) {
        PROF_BEGIN("even");
        work_us += together();
        PROF_END("even");
        wait_for_all();
        PROF_BEGIN("uneven");
        work_us += who == 0 ? serial() : 0;
        wait_for_all();
        work_us += who == 1 ? afterwards() : 0;
        wait_for_all();
        PROF_END("uneven");
    }
    return work_us;
}

static void print_truth(const long work_us[2], long start_us)
{
    printf("%f %f\n", 50.0 * (double)(work_us[0] + work_us[1]) / (double)work_us[0],
           100.0 * (double)work_us[0] / (double)(clock_us(CLOCK_MONOTONIC) - start_us));
}

int main(int argc, char **argv)
{
    long work_us[2] = {0};
    sleeps = argv[argc - 1] != argv[0];
#ifdef _OPENMP
    const long start_us = clock_us(CLOCK_MONOTONIC);
#pragma omp parallel num_threads(2)
    work_us[omp_get_thread_num()] = run(omp_get_thread_num());
    print_truth(work_us, start_us);
#else
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const long start_us = clock_us(CLOCK_MONOTONIC), own_us = run(rank);
    MPI_Gather(&own_us, 1, MPI_LONG, work_us, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    if (rank == 0)
        print_truth(work_us, start_us);
    MPI_Finalize();
#endif
    return 0;
}
