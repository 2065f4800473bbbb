#include "bench/workload/switches.h"

#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "bench/workload/work.h"
#include "unwind/arch/handler/syscall.h"

enum {
    ROUND_TRIPS = 3,
    COMPARISONS = 9,
};

static int there[2], back[2];

/* A thread that the C library and the sampler know nothing of. It ends with the process. */
static int echo(void *unused)
{
    (void)unused;
    char byte;
    while (SYSCALL(read, there[0], &byte, 1) == 1)
        SYSCALL(write, back[1], &byte, 1);
    return 0;
}

/*
 * Times a byte's way to echo() and back, which takes two switches on one processor. It returns the
 * median, since another program may get in between, and now and then the kernel has less to do.
 */
static uint64_t time_round_trip(void)
{
    uint64_t taken_ns[ROUND_TRIPS];
    for (int i = 0; i < ROUND_TRIPS; i++) {
        char byte = 0;
        const uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
        SYSCALL(write, there[1], &byte, 1);
        SYSCALL(read, back[0], &byte, 1);
        taken_ns[i] = clock_ns(CLOCK_MONOTONIC) - start_ns;
    }
    return work_median(taken_ns, ROUND_TRIPS);
}

uint64_t switches_time_events(void)
{
    alignas(16) static char stack[1 << 14];
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)sched_getcpu(), &here);
    change_mask(SIG_BLOCK, UINT64_MAX);
    if (sched_setaffinity(0, sizeof here, &here) != 0 || pipe(there) != 0 || pipe(back) != 0 ||
        clone(echo, stack + sizeof stack, CLONE_VM | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
              NULL) < 0)
        return 0;
    /* In turns: the first trips are cold, and a nearer timer can hide the cost for a while. */
    uint64_t added_ns[COMPARISONS];
    for (int i = 0; i < COMPARISONS; i++) {
        prctl(PR_TASK_PERF_EVENTS_ENABLE);
        const uint64_t with_ns = time_round_trip();
        prctl(PR_TASK_PERF_EVENTS_DISABLE);
        const uint64_t without_ns = time_round_trip();
        added_ns[i] = with_ns > without_ns ? with_ns - without_ns : 0;
    }
    return work_median(added_ns, COMPARISONS);
}
