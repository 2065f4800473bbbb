#include "src/count/counter.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "bench/workload/work.h"
#include "src/record/events/machine.h"
#include "src/record/events/pmu.h"

enum {
    ANY_CPU = -1,
    NO_LEADER = -1,
};

/* What read() gives for the read_format that open_part() asks for. */
struct perf_count {
    uint64_t value, enabled_ns, running_ns;
};

/* With NO_LEADER it starts a group, which is disabled. */
static int open_part(const struct event_encoding *term, unsigned part, enum counter_scope scope,
                     int cpu, int leader)
{
    struct perf_event_attr attr = encoding_attr(term, part, false);
    /* Some PMUs, such as msr, refuse to exclude anything. */
    attr.exclude_hv = attr.exclude_user || attr.exclude_kernel;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.disabled = leader == NO_LEADER;
    attr.inherit = attr.enable_on_exec = scope == COUNT_CHILDREN;
    return (int)syscall(SYS_perf_event_open, &attr, 0, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Adds up the counts and running times of events that never run at the same time. */
static struct perf_count read_parts(const int *fds, size_t count)
{
    struct perf_count sum = {0}, part;
    for (size_t i = 0; i < count && read(fds[i], &part, sizeof part) == sizeof part; i++) {
        sum.value += part.value;
        sum.running_ns += part.running_ns;
        sum.enabled_ns = MAX(sum.enabled_ns, part.enabled_ns);
    }
    return sum;
}

static void enable_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
}

static void close_all(const int *fds, size_t count)
{
    while (count > 0)
        close(fds[--count]);
}

static bool fail_to_open(const struct counted_event *counted, int failure, GError **error)
{
    const char *name = counted->definition.name;
    const bool is_lacking = failure == ENOENT || failure == EOPNOTSUPP || failure == EINVAL;
    if (counted->is_hardware && !machine_has_counters())
        return fail(error, "%s is not available: %s.", name, MACHINE_HAS_NO_COUNTERS);
    if (failure == EACCES && counted_event_includes_kernel(counted))
        return fail(error,
                    "%s is not available: this user may not count in the kernel.\n"
                    "Have root run: sysctl kernel.perf_event_paranoid=1",
                    name);
    if (is_lacking && counted->definition.terms[0].core_type_count > 1)
        return fail(error,
                    "%s is not available: not every type of core has such a counter.\n"
                    "Name a type that has, as in PMU/EVENT/; `prof-sample doctor` lists them.",
                    name);
    return fail(error, "%s is not available: %s.", name,
                is_lacking ? "this processor has no such counter" : g_strerror(failure));
}

/* False with errno. */
static bool open_terms(struct counter *counter, enum counter_scope scope)
{
    const struct event_definition *definition = &counter->counted->definition;
    for (size_t i = 0; i < definition->term_count; i++) {
        const struct event_encoding *term = &definition->terms[i];
        for (unsigned part = 0; part < encoding_part_count(term); part++) {
            /* Group the terms if they fit, so that all are counted over the same spans of time. */
            int fd = i != 0 ? open_part(term, part, scope, ANY_CPU, counter->fds[part]) : -1;
            if (fd < 0 && (fd = open_part(term, part, scope, ANY_CPU, NO_LEADER)) < 0)
                return false;
            counter->fds[counter->open_count++] = fd;
        }
    }
    return true;
}

/* False with errno. */
static bool open_stay(struct counter *counter, enum counter_scope scope, int cpu)
{
    static const struct event_encoding nothing = {PERF_TYPE_SOFTWARE,
                                                  .config = {PERF_COUNT_SW_DUMMY}};
    const int fd = open_part(&nothing, 0, scope, cpu, NO_LEADER);
    if (fd >= 0)
        g_array_append_val(counter->stays, fd);
    return fd >= 0;
}

/*
 * On a hybrid CPU, a part's enabled time includes that on other types of core, and may lack that of
 * a child in which it never ran. A software event never waits for a counter, so its running time on
 * the event's cores is the time that was due. False with errno.
 */
static bool open_stays(struct counter *counter, enum counter_scope scope)
{
    const struct event_encoding *term = &counter->counted->definition.terms[0];
    if (term->core_type_count == 0)
        return true;
    counter->stays = g_array_new(FALSE, FALSE, sizeof(int));
    if (!counted_event_has_one_core_type(counter->counted))
        return open_stay(counter, scope, ANY_CPU);
    g_autoptr(GArray) cpus = pmu_parse_ranges(pmu_find_core_type(term->core_types[0])->cpus);
    for (guint i = 0; i < cpus->len; i++)
        if (!open_stay(counter, scope, (int)g_array_index(cpus, unsigned, i)))
            return false;
    return true;
}

bool counter_start(struct counter *counter, const struct counted_event *counted,
                   enum counter_scope scope, GError **error)
{
    *counter = (struct counter){.counted = counted};
    if (!machine_allows_perf(error))
        return false;
    if (!open_terms(counter, scope) || !open_stays(counter, scope)) {
        const int failure = errno;
        counter_stop(counter);
        return fail_to_open(counted, failure, error);
    }
    if (scope == COUNT_THIS_THREAD)
        enable_all(counter->fds, counter->open_count);
    if (scope == COUNT_THIS_THREAD && counter->stays != NULL)
        enable_all((const void *)counter->stays->data, counter->stays->len);
    return true;
}

/* The part of the time in which the term should have counted that it did. */
static double counted_share(const struct counter *counter, struct perf_count reading)
{
    if (counter->stays == NULL)
        return reading.running_ns != 0 ? (double)reading.running_ns / (double)reading.enabled_ns
                                       : 0;
    const uint64_t due_ns =
        read_parts((const void *)counter->stays->data, counter->stays->len).running_ns;
    return reading.running_ns >= due_ns ? 1 : (double)reading.running_ns / (double)due_ns;
}

struct count counter_read(const struct counter *counter)
{
    const struct event_definition *definition = &counter->counted->definition;
    double terms[EVENT_MOST_TERMS], least_share = 1;
    for (size_t i = 0, first = 0; i < definition->term_count; i++) {
        const unsigned part_count = encoding_part_count(&definition->terms[i]);
        const struct perf_count reading = read_parts(&counter->fds[first], part_count);
        const double share = counted_share(counter, reading);
        if (share == 0)
            return (struct count){NAN, 0};
        terms[i] = (double)reading.value / share;
        least_share = MIN(least_share, share);
        first += part_count;
    }
    return (struct count){counted_event_evaluate(counter->counted, terms), least_share};
}

void counter_stop(struct counter *counter)
{
    close_all(counter->fds, counter->open_count);
    counter->open_count = 0;
    if (counter->stays != NULL)
        close_all((const void *)counter->stays->data, counter->stays->len);
    g_clear_pointer(&counter->stays, g_array_unref);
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

/* `core` is NULL where the cores are alike. */
static bool counts_on(const struct event_encoding *term, unsigned part, const struct core_pmu *core)
{
    return core == NULL || term->core_type_count == 0 || term->core_types[part] == core->type;
}

/* Adds to the group in `fds` the parts that count on `core`. */
static bool join_group(const struct event_definition *definition, const struct core_pmu *core,
                       int *fds, size_t *count)
{
    for (size_t i = 0; i < definition->term_count; i++) {
        const struct event_encoding *term = &definition->terms[i];
        for (unsigned part = 0; part < encoding_part_count(term); part++) {
            if (!counts_on(term, part, core))
                continue;
            if ((fds[*count] = open_part(term, part, COUNT_THIS_THREAD, ANY_CPU, fds[0])) < 0)
                return false;
            ++*count;
        }
    }
    return true;
}

static bool fit_on(const struct counted_event *first, const struct counted_event *second,
                   const struct core_pmu *core)
{
    int fds[2 * EVENT_MOST_TERMS] = {NO_LEADER};
    size_t count = 0;
    bool fit = join_group(&first->definition, core, fds, &count) &&
               join_group(&second->definition, core, fds, &count);
    /*
     * Opening is no proof: the kernel accepts a group that needs the NMI watchdog's counter. On a
     * hybrid CPU it has to do, since this thread may be on another type of core.
     */
    if (fit && core == NULL) {
        enable_all(fds, 1);
        work_floating_point();
        fit = read_parts(fds, 1).running_ns != 0;
    }
    close_all(fds, count);
    return fit;
}

bool counter_fit_together(const struct counted_event *first, const struct counted_event *second)
{
    const struct core_pmu *cores;
    const size_t count = pmu_core_types(&cores);
    for (size_t i = 0; i < count; i++)
        if (!fit_on(first, second, &cores[i]))
            return false;
    return count != 0 || fit_on(first, second, NULL);
}
