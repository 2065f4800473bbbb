/*
 * overhead SECONDS: does fixed units of work for that long, 20 frames deep, and prints the CPU
 * nanoseconds that one took. It knows nothing of the profiler.
 */

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "bench/workload/work.h"

enum {
    DEPTH = 20,
    UNITS_BETWEEN_CLOCKS = 2000,
};

__attribute__((noinline)) static double time_a_unit(int depth, double seconds)
{
    if (depth > 0) {
        const volatile double result = time_a_unit(depth - 1, seconds);
        return result;
    }
    const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    double units = 0, ns;
    do {
        for (int i = 0; i < UNITS_BETWEEN_CLOCKS; i++)
            work_floating_point();
        units += UNITS_BETWEEN_CLOCKS;
        ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    } while (ns < seconds * 1e9);
    return ns / units;
}

int main(int argc, char **argv)
{
    printf("%.3f\n", time_a_unit(DEPTH, argc > 1 ? strtod(argv[1], NULL) : 1));
    return 0;
}
