/*
 * Rank r computes for r + 1 units of CPU time, over its OpenMP threads. With an argument, rank 1
 * then aborts.
 */

#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double unit_seconds = 0.2;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) void compute(double seconds)
{
    const double end = cpu_seconds() + seconds;
    for (volatile double sum = 0; cpu_seconds() < end;)
        for (int i = 0; i < 50000; i++)
            sum += i;
}

/* MPI_Barrier spins, which on a small machine would only slow the other ranks. */
static void wait_for_all(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;)
        usleep(2000);
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* Thread 0 takes a quarter and thread 1 the rest. */
#pragma omp parallel num_threads(2)
    compute(unit_seconds * (rank + 1) * (omp_get_thread_num() == 0 ? 0.25 : 0.75));
    wait_for_all();
    if (argc > 1) {
        sleep(2);
        if (rank == 1)
            MPI_Abort(MPI_COMM_WORLD, 7);
        pause();
    }
    printf("rank %d is done\n", rank);
    MPI_Finalize();
    return 0;
}
