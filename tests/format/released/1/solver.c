/* The program that the recordings beside this file were made of. */

#include <prof-sample.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline double relax(double x)
{
    return x * 0.999 + 1;
}

__attribute__((noinline)) static void solve(long steps)
{
    PROF_FUNCTION();
    volatile double x = 0;
    for (long i = 0; i < steps; i++)
        x = relax(x);
}

__attribute__((noinline)) static void assemble(size_t bytes)
{
    PROF_BEGIN("assemble");
    char *volatile matrix = malloc(bytes);
    memset(matrix, 1, bytes);
    free(matrix);
    PROF_END("assemble");
}

static void *work(void *steps)
{
    pthread_setname_np(pthread_self(), "worker");
    solve(*(const long *)steps);
    return NULL;
}

/* solver MILLIONS_OF_STEPS [TRACE] */
int main(int argc, char **argv)
{
    prof_channel *channel = argc > 2 ? prof_channel_create(PROF_TRACE) : NULL;
    if (channel != NULL)
        prof_channel_start(channel);
    long steps = 1000000 * strtol(argv[1], NULL, 10);
    prof_metadata_set_int("steps", steps);

    pthread_t worker;
    pthread_create(&worker, NULL, work, &steps);
    PROF_LOOP_BEGIN("time step");
    for (int step = 0; step < 2; step++) {
        PROF_ITERATION("time step", step);
        assemble(40 << 20);
        solve(steps);
        usleep(30000);
    }
    PROF_LOOP_END("time step");
    pthread_join(worker, NULL);
    return channel != NULL && prof_channel_write(channel, argv[2]) < 0;
}
