#include "src/count/self_count.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread_id.h"
#include "bench/workload/work.h"
#include "src/count/counter.h"
#include "src/record/events/machine.h"

enum {
    AREA_SIZE = 8 << 20,
    UNITS_BETWEEN_READINGS = 200, /* Reading the clock is a system call. */
};

struct job {
    const struct counted_event *counted;
    uint64_t length_ns;
    struct work_area area;
    struct self_count *result;
    GError **error;
    bool succeeded;
};

static void *count_work(void *argument)
{
    struct job *job = argument;
    const struct counted_event *counted = job->counted;
    g_auto(counter) counter = {0};
    if (!counted->is_time && !counter_start(&counter, counted, COUNT_THIS_THREAD, job->error))
        return NULL;
    /* Faults would put much of the time, and of any hardware event, in the kernel. */
    const bool faults = !counted->is_time && !counted->is_hardware;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < job->length_ns)
        for (int unit = 0; unit < UNITS_BETWEEN_READINGS; unit++)
            (faults ? work_faulting : work_mixed)(&job->area);
    *job->result = (struct self_count){
        .tid = own_tid(),
        .count = counted->is_time ? (double)clock_ns(CLOCK_THREAD_CPUTIME_ID)
                                  : counter_read(&counter).value,
    };
    job->succeeded = true;
    return NULL;
}

bool self_count_run(const struct counted_event *counted, double seconds, struct self_count *result,
                    GError **error)
{
    /* The first such call forks, which the thread must not. */
    if (!counted->is_time && !machine_allows_perf(error))
        return false;
    struct job job = {counted, (uint64_t)(1e9 * seconds), work_area_new(AREA_SIZE), result,
                      .error = error};
    memset(job.area.bytes, 1, job.area.size);
    g_thread_join(g_thread_new("counted", count_work, &job));
    work_area_free(&job.area);
    return job.succeeded;
}
