/*
 * Spends 50%, 30% and 20% of its CPU time in three functions.
 *
 *     prof-sample ./split [SECONDS]
 */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    ROUNDS = 2
};

static volatile double result = 1;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A macro, so that the time is each function's own. */
#define COMPUTE_FOR(seconds, factor)                                                               \
    for (const double end = cpu_seconds() + (seconds); cpu_seconds() < end;)                       \
        for (int i = 0; i < 50000; i++)                                                            \
    result = result * (factor) + 1

__attribute__((noinline)) static void solve(double seconds)
{
    COMPUTE_FOR(seconds, 0.5);
}

__attribute__((noinline)) static void assemble(double seconds)
{
    COMPUTE_FOR(seconds, 0.3);
}

__attribute__((noinline)) static void check(double seconds)
{
    COMPUTE_FOR(seconds, 0.2);
}

int main(int argc, char **argv)
{
    const double round = (argc > 1 ? strtod(argv[1], NULL) : 1) / ROUNDS;
    for (int i = 0; i < ROUNDS; i++) {
        solve(0.5 * round);
        assemble(0.3 * round);
        check(0.2 * round);
    }
    printf("%.2f\n", result);
    return 0;
}
