#include "bench/workload/scenarios.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "bench/workload/slices.h"
#include "bench/workload/work.h"

enum {
    QUARTER_NS = SCENARIO_MS * 1000000 / 4,
    UNITS_BETWEEN_CLOCKS = 100,
    FAULTING_UNITS = 2000,
};

static inline __attribute__((always_inline)) void work_for(uint64_t ns)
{
    const uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (int i = 0; i < UNITS_BETWEEN_CLOCKS; i++)
            work_floating_point();
}

__attribute__((noinline)) void scenario_first(void)
{
    work_for(3 * QUARTER_NS);
}

__attribute__((noinline)) void scenario_second(void)
{
    work_for(QUARTER_NS);
}

static void run_both(void *unused)
{
    (void)unused;
    scenario_first();
    scenario_second();
}

static void *run_in_thread(void *unused)
{
    run_both(unused);
    return NULL;
}

static int run_in_threads(void)
{
    pthread_t threads[SCENARIO_THREADS];
    for (size_t i = 0; i < SCENARIO_THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_in_thread, NULL) != 0)
            return 1;
    for (size_t i = 0; i < SCENARIO_THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static void fault(void)
{
    struct work_area area = work_area_new(1 << 16);
    for (int i = 0; i < FAULTING_UNITS; i++)
        work_faulting(&area);
    work_area_free(&area);
}

int scenario_run(const char *name, char *program)
{
    if (strcmp(name, "threads") == 0)
        return run_in_threads();
    if (strcmp(name, "faults") == 0)
        fault();
    const pid_t child = strcmp(name, "fork") == 0 ? fork() : 0;
    int status = 0;
    if (child < 0 || (child > 0 && (waitpid(child, &status, 0) != child || status != 0)))
        return 1;
    slices_descend(strcmp(name, "deep") == 0 ? SLICES_MOST_DEPTH : 0, run_both, NULL);
    if (strcmp(name, "exec") != 0)
        return 0;
    execv(program, (char *[]){program, "scenario", "plain", NULL});
    return 1;
}
