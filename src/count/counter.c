#include "src/count/counter.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "bench/workload/work.h"
#include "src/record/events/machine.h"

/* What read() gives for the read_format that open_term() asks for. */
struct perf_count {
    uint64_t value, enabled_ns, running_ns;
};

/* A `leader` of -1 starts a group, which is disabled. */
static int open_term(struct perf_event_attr attr, enum counter_scope scope, int leader)
{
    attr.size = sizeof attr;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.disabled = leader < 0;
    attr.inherit = attr.enable_on_exec = scope == COUNT_CHILDREN;
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static struct perf_count read_term(int fd)
{
    struct perf_count reading;
    return read(fd, &reading, sizeof reading) == sizeof reading ? reading : (struct perf_count){0};
}

static bool fail_to_open(const struct counted_event *counted, int failure, GError **error)
{
    const char *name = counted->parts.name;
    if (counted->is_hardware && !machine_has_counters())
        return fail(error, "%s is not available: %s.", name, MACHINE_HAS_NO_COUNTERS);
    if (failure == EACCES && counted_event_includes_kernel(counted))
        return fail(error,
                    "%s is not available: this user may not count in the kernel.\n"
                    "Have root run: sysctl kernel.perf_event_paranoid=1",
                    name);
    return fail(error, "%s is not available: %s.", name,
                failure == ENOENT || failure == EOPNOTSUPP || failure == EINVAL
                    ? "this processor has no such counter"
                    : g_strerror(failure));
}

bool counter_start(struct counter *counter, const struct counted_event *counted,
                   enum counter_scope scope, GError **error)
{
    *counter = (struct counter){.counted = counted};
    if (!machine_allows_perf(error))
        return false;
    for (size_t i = 0; i < counted->parts.term_count; i++) {
        /* Group the terms if they fit, so that all are counted over the same spans of time. */
        int fd = i != 0 ? open_term(counted->parts.terms[i], scope, counter->fds[0]) : -1;
        if (fd < 0)
            fd = open_term(counted->parts.terms[i], scope, -1);
        if (fd < 0) {
            const int failure = errno;
            counter_stop(counter);
            return fail_to_open(counted, failure, error);
        }
        counter->fds[counter->open_count++] = fd;
    }
    for (size_t i = 0; i < counter->open_count && scope == COUNT_THIS_THREAD; i++)
        ioctl(counter->fds[i], PERF_EVENT_IOC_ENABLE, 0);
    return true;
}

struct count counter_read(const struct counter *counter)
{
    double terms[PAPI_MOST_TERMS], least_share = 1;
    for (size_t i = 0; i < counter->open_count; i++) {
        const struct perf_count reading = read_term(counter->fds[i]);
        if (reading.running_ns == 0)
            return (struct count){NAN, 0};
        const double share = (double)reading.running_ns / (double)reading.enabled_ns;
        terms[i] = (double)reading.value / share;
        least_share = MIN(least_share, share);
    }
    return (struct count){counted_event_evaluate(counter->counted, terms), least_share};
}

void counter_stop(struct counter *counter)
{
    while (counter->open_count > 0)
        close(counter->fds[--counter->open_count]);
}

double counter_try(const struct counted_event *counted, GError **error)
{
    g_auto(counter) counter = {0};
    if (!counter_start(&counter, counted, COUNT_THIS_THREAD, error))
        return NAN;
    work_exercise();
    const double value = counter_read(&counter).value;
    return isnan(value) ? 0 : value;
}

bool counter_fit_together(const struct counted_event *first, const struct counted_event *second)
{
    const size_t wanted = first->parts.term_count + second->parts.term_count;
    int fds[2 * PAPI_MOST_TERMS] = {-1};
    size_t count = 0;
    for (; count < wanted; count++) {
        const struct perf_event_attr *term =
            count < first->parts.term_count ? &first->parts.terms[count]
                                            : &second->parts.terms[count - first->parts.term_count];
        if ((fds[count] = open_term(*term, COUNT_THIS_THREAD, fds[0])) < 0)
            break;
    }
    /* Opening is no proof: the kernel accepts a group that needs the NMI watchdog's counter. */
    ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
    work_floating_point();
    const bool fit = count == wanted && read_term(fds[0]).running_ns != 0;
    while (count > 0)
        close(fds[--count]);
    return fit;
}
