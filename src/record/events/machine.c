#include "src/record/events/machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/proc.h"
#include "src/record/events/pmu.h"

static int try_opening(struct perf_event_attr attr)
{
    attr.sample_period = 1 << 30;
    attr.disabled = 1;
    /* In a child, because a seccomp filter may answer by killing. */
    const pid_t child = fork();
    if (child == 0) {
        if (prctl(PR_GET_SECCOMP) != 0)
            prctl(PR_SET_DUMPABLE, 0);
        _exit(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0 ? 0 : errno);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

int machine_try_event(const struct event *event, bool include_kernel)
{
    int failure = 0;
    for (unsigned part = 0; part < encoding_part_count(&event->encoding) && failure == 0; part++)
        failure = try_opening(encoding_attr(&event->encoding, part, include_kernel));
    return failure;
}

/* *failure caches the answer, and is -1 until there is one. */
static int try_once(int *failure, uint32_t type, uint64_t config, bool include_kernel)
{
    if (*failure < 0)
        *failure = machine_try_event(&(struct event){.encoding = {type, .config = {config}}},
                                     include_kernel);
    return *failure;
}

bool machine_allows_kernel(void)
{
    static int failure = -1;
    return try_once(&failure, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, true) == 0;
}

bool machine_allows_perf(GError **error)
{
    static int failure = -1;
    try_once(&failure, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false);
    if (failure == 0)
        return true;
    const long paranoid = proc_sysctl("kernel/perf_event_paranoid", 0);
    if (failure == EACCES && paranoid > 2)
        return fail(error,
                    "kernel.perf_event_paranoid is %ld, which forbids perf events.\n"
                    "Use -e cpu-time, or have root run: sysctl kernel.perf_event_paranoid=2",
                    paranoid);
    return fail(error,
                "perf_event_open is forbidden here (%s).\n"
                "Use -e cpu-time, or allow that call (for a container: --cap-add PERFMON).",
                g_strerror(failure));
}

bool machine_has_counters(void)
{
    static int failure = -1;
    return try_once(&failure, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false) == 0;
}

bool machine_has_unlike_cores(void)
{
    const struct core_pmu *pmus;
    return pmu_core_types(&pmus) != 0;
}
