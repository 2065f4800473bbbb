#include "bench/workload/slices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "bench/workload/work.h"

enum {
    /* Small, or a process whose slices run more often would find more of its data still cached. */
    AREA_SIZE = 256 << 10
};

static struct slice_setup setup;
static pthread_barrier_t barrier;
static uint64_t length_ns; /* 0 to end. */
static _Atomic uint64_t total_units, total_ns;

__attribute__((noinline)) void slices_descend(unsigned depth, void (*job)(void *), void *argument)
{
    if (depth == 0)
        job(argument);
    else
        slices_descend(depth - 1, job, argument);
    __asm__ volatile(""); /* Not a tail call. */
}

static long preemptions(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

static void run_slice(void *area)
{
    const long preempted = preemptions();
    const uint64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    uint64_t units = 0, elapsed_ns;
    do {
        if (setup.is_mixed)
            work_faulting(area);
        else
            work_floating_point();
        units++;
        elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
    } while (elapsed_ns < length_ns);
    /* CPU time leaves out other programs, but on some kernels it leaves out interrupts too. */
    const uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    total_ns += preemptions() == preempted ? elapsed_ns : cpu_ns;
    total_units += units;
}

static bool answer(void)
{
    const struct slice_result result = {atomic_exchange(&total_units, 0),
                                        atomic_exchange(&total_ns, 0)};
    return write(STDOUT_FILENO, &result, sizeof result) == sizeof result;
}

/* Thread 0 also talks to the launcher. */
static void *serve(void *index)
{
    work_pin((unsigned)(uintptr_t)index);
    struct work_area area = work_area_new(AREA_SIZE);
    do {
        if (index == NULL && read(STDOUT_FILENO, &length_ns, sizeof length_ns) != sizeof length_ns)
            length_ns = 0;
        pthread_barrier_wait(&barrier);
        if (length_ns == 0)
            break;
        slices_descend(setup.depth, run_slice, &area);
        pthread_barrier_wait(&barrier);
    } while (index != NULL || answer());
    work_area_free(&area);
    return NULL;
}

int slices_serve(void)
{
    if (read(STDOUT_FILENO, &setup, sizeof setup) != sizeof setup)
        return 1;
    pthread_barrier_init(&barrier, NULL, setup.threads);
    pthread_t thread;
    for (uintptr_t index = 1; index < setup.threads; index++)
        if (pthread_create(&thread, NULL, serve, (void *)index) != 0)
            return 1;
    serve(NULL);
    return 0;
}
