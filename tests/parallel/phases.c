/*
 * main() runs one parallel kernel from heavy() and from light(), with work at 3:1. The argument
 * names the construct. Its result goes to standard output, and the phases' times to standard error.
 */

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/parallel/burn.h"

#ifdef WITH_REGIONS
#include <prof-sample.h>
#else
#define PROF_BEGIN(name)
#define PROF_END(name)
#endif

enum {
    ROUNDS = 3,
    PIECES = 4,
    UNIT_US = 10000,
};

static long total;
static long taken_us[2], *phase_us; /* A stall can make work longer than was asked. */

SEPARATE static void work(long us)
{
    PROF_BEGIN("work");
    __atomic_fetch_add(phase_us, BURN(us), __ATOMIC_RELAXED);
    __atomic_fetch_add(&total, us, __ATOMIC_RELAXED);
    PROF_END("work");
}

SEPARATE static void loop(long us)
{
#pragma omp parallel for
    for (int i = 0; i < PIECES; i++)
        work(us);
}

SEPARATE static void dynamic(long us)
{
#pragma omp parallel for schedule(dynamic, 1)
    for (int i = 0; i < PIECES; i++)
        work(us);
}

SEPARATE static void sections(long us)
{
#pragma omp parallel sections
    {
        work(2 * us);
#pragma omp section
        work(2 * us);
    }
}

SEPARATE static void tasks(long us)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < PIECES; i++) {
#pragma omp task
        work(us);
    }
}

SEPARATE static void reduction(long us)
{
    long sum = 0;
#pragma omp parallel reduction(task, + : sum)
    {
        work(2 * us);
#pragma omp task in_reduction(+ : sum)
        sum += us;
    }
    total += sum;
}

SEPARATE static void nested(long us)
{
#pragma omp parallel
    {
        loop(2 * us);
        __asm__ volatile("");
    }
}

/* clang passes each shared variable as an argument of its own. */
SEPARATE static void arguments(long us)
{
    long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12,
         m = 13, n = 14;
#pragma omp parallel
    {
        work(2 * us);
#pragma omp master
        a = ((((((b * 3 + c) * 3 + d) * 3 + e) * 3 + f) * 3 + g) * 3 + h) * 3 +
            ((((i * 5 + j) * 5 + k) * 5 + l) * 5 + m) * 5 + n;
    }
    total += a;
}

static void (*kernel)(long);

SEPARATE static void heavy(void)
{
    PROF_BEGIN("heavy");
    kernel(3L * UNIT_US);
    PROF_END("heavy");
    total++;
}

SEPARATE static void light(void)
{
    kernel(UNIT_US);
    total--;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*function)(long);
    } kernels[] = {{"loop", loop},          {"dynamic", dynamic},     {"sections", sections},
                   {"tasks", tasks},        {"reduction", reduction}, {"nested", nested},
                   {"arguments", arguments}};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(argv[argc - 1], kernels[i].name) == 0)
            kernel = kernels[i].function;
    omp_set_num_threads(2);
    omp_set_max_active_levels(2);
    for (int round = 0; round < ROUNDS; round++) {
        phase_us = &taken_us[0];
        heavy();
        phase_us = &taken_us[1];
        light();
    }
    printf("%ld\n", total);
    fprintf(stderr, "%ld %ld\n", taken_us[0], taken_us[1]);
    return 0;
}
