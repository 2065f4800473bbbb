#include "src/record/collectors/outside/outside.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/thread_id.h"
#include "src/record/collectors/outside/attachments.h"
#include "src/record/collectors/outside/sample.h"
#include "src/record/session/spawn.h"

enum {
    SWEEP_INTERVAL_NS = 250000000, /* Between checks for attachments that have ended. */
    /* The sampler announces an unpreloadable program before the exec, which may be slow or fail. */
    EXEC_TIMEOUT_NS = 2000000000,
    EXEC_POLL_NS = 250000,
};

struct outside_collector {
    struct collector collector;
    struct recorder *recorder;
    struct tasks *tasks;
    struct cpu_buffers *buffers; /* NULL until first needed. */
    struct attachments *attachments;
    bool follows_unpreloadable;
    uint64_t announced_ns[MAX_UNPRELOADABLE]; /* When we first saw each slot filled, or 0. */
    uint64_t swept_ns;
    /* From the latest samples, to estimate the thread and weight of those that the kernel lost. */
    uint32_t last_thread;
    uint64_t last_periods[MAX_EVENTS];
    uint64_t weights[MAX_EVENTS]; /* Of all our samples. */
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

static void take_sample(struct outside_collector *outside, const struct perf_event_header *record,
                        const struct record_id *id, const struct attached_event *attached)
{
    struct recorder *recorder = outside->recorder;
    struct task *task = tasks_get(outside->tasks, id->pid, id->tid);
    if (task->attached_tid == 0)
        task->attached_tid = attached->tid;
    if (task->attached_tid != attached->tid)
        return;

    const uint32_t event = attached->event;
    const struct event_config *config = &recorder->plan->config.events[event];
    const uint64_t weight = sample_weight(record, attached->fixed_period),
                   period = recorder->plan->events[event].period;
    struct event_stats *sums = &recorder->sums[event];
    sums->interrupts++;
    outside->last_thread = thread_names_sample_id(recorder->thread_names, &task->thread);
    outside->last_periods[event] = weight;
    outside->weights[event] += weight;
    recorder_note_activity(recorder, id->tid);
    if (recorder->session->published->paused) {
        sums->paused_weight += weight;
        return;
    }
    sums->withheld_weight += period - config->threshold;
    recorder_add_sample(
        recorder, (struct recording_sample){id->time_ns, weight, task->thread.id, event,
                                            .stack = sample_intern_stack(recorder, task, record,
                                                                         attached->fixed_period)});
}

static void take_record(const struct perf_event_header *record, const struct record_id *id,
                        void *context)
{
    struct outside_collector *outside = context;
    const struct attached_event *attached = attachments_find(outside->attachments, id->id);
    if (attached == NULL)
        return;
    struct event_stats *sums = &outside->recorder->sums[attached->event];
    if (record->type == PERF_RECORD_SAMPLE) {
        take_sample(outside, record, id, attached);
    } else if (record->type == PERF_RECORD_THROTTLE) {
        sums->throttle_records++;
    } else if (record->type == PERF_RECORD_LOST) {
        /* The kernel does not say whose they were. */
        const uint64_t count = ((const struct lost_record *)record)->count;
        sums->samples_lost += count;
        sums->interrupts += count;
        recorder_add_remainder(outside->recorder, outside->last_thread, attached->event, 0,
                               REMAINDER_LOST, count * outside->last_periods[attached->event]);
    } else {
        tasks_update(outside->tasks, record, id);
    }
}

static bool open_buffers(struct outside_collector *outside, GError **error)
{
    if (outside->buffers != NULL)
        return true;
    outside->buffers = cpu_buffers_new();
    if (outside->buffers == NULL)
        return fail(error,
                    "cannot map the kernel's sample buffers: %s.\n"
                    "Raise `ulimit -l`, or end other profilers that are running.",
                    g_strerror(errno));
    outside->attachments = attachments_new(outside->recorder->plan, outside->buffers);
    return true;
}

static bool fail_to_attach(int failure, uint32_t pid, GError **error)
{
    if (failure == EACCES || failure == EPERM)
        return fail(error,
                    "not allowed to sample process %u: it is another user's, or setuid, or has "
                    "made itself undumpable.\nRun prof-sample as root.",
                    pid);
    if (failure == EMFILE)
        return fail(error,
                    "process %u needs a descriptor for each thread, event and processor.\n"
                    "Raise `ulimit -Hn`.",
                    pid);
    return fail(error, "cannot sample process %u: %s.\n`prof-sample doctor` tells what works here.",
                pid, g_strerror(failure));
}

static bool follow_children(struct outside_collector *outside, GError **error)
{
    if (!open_buffers(outside, error))
        return false;
    const int failure = attachments_add(outside->attachments, own_tid(), true);
    return failure == 0 || fail_to_attach(failure, (uint32_t)getpid(), error);
}

static bool attach(struct outside_collector *outside, uint32_t pid, GError **error)
{
    /* Later rounds find the threads that one started before we had attached to it. */
    enum {
        ROUNDS = 3
    };
    if (!open_buffers(outside, error))
        return false;
    bool attached_any = false;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) tids = proc_threads(pid);
        for (guint i = 0; i < tids->len; i++) {
            const uint32_t tid = g_array_index(tids, uint32_t, i);
            const int failure = attachments_has(outside->attachments, tid)
                                    ? ESRCH
                                    : attachments_add(outside->attachments, tid, false);
            if (failure != 0 && failure != ESRCH)
                return fail_to_attach(failure, pid, error);
            if (failure == 0)
                tasks_get(outside->tasks, pid, tid)->attached_tid = tid;
            attached_any |= failure == 0;
        }
    }
    return attached_any || fail_to_attach(ESRCH, pid, error);
}

static bool follow(struct collector *collector, uint32_t pid, GError **error)
{
    struct outside_collector *outside = (struct outside_collector *)collector;
    if (pid != 0)
        return attach(outside, pid, error);
    return !outside->recorder->plan->from_outside || follow_children(outside, error);
}

static void note_sampler(const struct proc_mapping *mapping, void *is_found)
{
    *(bool *)is_found |= strstr(mapping->path, "/" SAMPLER_LIBRARY) != NULL;
}

static bool has_sampler(uint32_t pid)
{
    bool is_found = false;
    proc_mappings(pid, note_sampler, &is_found);
    return is_found;
}

/* False if the process has yet to exec. */
static bool attach_if_unpreloadable(struct outside_collector *outside, uint32_t pid,
                                    bool is_sandboxed)
{
    g_autofree char *program = proc_path(pid, "exe");
    if (access(program, F_OK) != 0)
        return true;
    if (!is_sandboxed && has_sampler(pid))
        return false;
    /* If this fails, its time still shows, as unprofiled. */
    if (!(outside->follows_unpreloadable && attach(outside, pid, NULL)) && is_sandboxed)
        for (size_t event = 0; event < MAX_EVENTS; event++)
            outside->recorder->sums[event].unarmed++;
    return true;
}

/*
 * Attaches to an announced process. False if it is not ready, so ask again. The pid comes from
 * memory that the target can write, and may be that of another namespace, so only our own
 * descendants count.
 */
static bool try_attach_unpreloadable(struct outside_collector *outside, uint32_t announced)
{
    const bool is_sandboxed = announced & UNPRELOADABLE_SANDBOXED;
    const uint32_t pid = announced & ~(uint32_t)UNPRELOADABLE_SANDBOXED;
    if (proc_is_descendant(pid) && proc_innermost_pid(pid) == pid)
        return attach_if_unpreloadable(outside, pid, is_sandboxed);
    g_autoptr(GArray) descendants = proc_descendants();
    bool is_done = true;
    for (guint i = 0; i < descendants->len; i++) {
        const uint32_t each = g_array_index(descendants, uint32_t, i);
        /* Several namespaces may have that pid, so it has to fit in more than that. */
        if (proc_innermost_pid(each) == pid)
            is_done &= (!is_sandboxed || proc_has_seccomp(each)) &&
                       attach_if_unpreloadable(outside, each, is_sandboxed);
    }
    return is_done;
}

/* Handles the pids that the sampler has announced, and returns how soon to poll them again. */
static uint64_t poll_unpreloadable(struct outside_collector *outside, uint64_t now_ns)
{
    uint64_t timeout_ns = UINT64_MAX;
    for (size_t i = 0; i < MAX_UNPRELOADABLE; i++) {
        _Atomic uint32_t *slot = &outside->recorder->session->shared->unpreloadable[i];
        const uint32_t pid = *slot;
        if (pid == 0) {
            outside->announced_ns[i] = 0;
            continue;
        }
        if (outside->announced_ns[i] == 0)
            outside->announced_ns[i] = now_ns;
        const uint64_t waited_ns = now_ns - outside->announced_ns[i];
        if ((!outside->follows_unpreloadable && !(pid & UNPRELOADABLE_SANDBOXED)) ||
            try_attach_unpreloadable(outside, pid) || waited_ns > EXEC_TIMEOUT_NS) {
            outside->announced_ns[i] = 0;
            atomic_compare_exchange_strong(slot, &(uint32_t){pid}, 0);
        } else {
            timeout_ns = MIN(timeout_ns, EXEC_POLL_NS + waited_ns / 4);
        }
    }
    return timeout_ns;
}

/* The records do not tell when an event had no hardware counter, so all of that is a remainder. */
static void account_for_counters(struct outside_collector *outside)
{
    struct recorder *recorder = outside->recorder;
    struct counter_times times[MAX_EVENTS];
    attachments_read_times(outside->attachments, times);
    for (uint32_t event = 0; event < recorder->plan->config.event_count; event++) {
        const struct planned_event *planned = &recorder->plan->events[event];
        const struct counter_times time = times[event];
        if (!event_is_hardware(&planned->event) || planned->event.encoding.core_type_count == 1)
            continue;
        struct event_stats *sums = &recorder->sums[event];
        const uint64_t uncounted_ns = time.enabled_ns - time.running_ns;
        const uint64_t per_second = recorder->plan->config.events[event].per_cpu_second;
        const double per_ns = time.running_ns != 0
                                  ? (double)outside->weights[event] / (double)time.running_ns
                                  : (double)per_second / SECOND_NS;
        const uint64_t missed = (uint64_t)(per_ns * (double)uncounted_ns);
        sums->enabled_ns += time.enabled_ns;
        sums->uncounted_ns += uncounted_ns;

        if (per_second != 0)
            recorder->covered_outside_ns[event] =
                planned->may_count_kernel ? time.enabled_ns
                                          : (uint64_t)((double)(outside->weights[event] + missed) *
                                                       SECOND_NS / (double)per_second);
        if (recorder->thread_count != 0)
            recorder_add_remainder(recorder, outside->last_thread, event, 0, REMAINDER_NOT_COUNTED,
                                   missed);
    }
}

static uint64_t collect(struct collector *collector, bool is_last)
{
    struct outside_collector *outside = (struct outside_collector *)collector;
    const uint64_t timeout_ns = poll_unpreloadable(outside, monotonic_ns());
    if (outside->attachments == NULL)
        return timeout_ns;
    const bool sweeps = monotonic_ns() - outside->swept_ns > SWEEP_INTERVAL_NS;
    if (sweeps)
        attachments_mark_ended(outside->attachments);
    const uint64_t now_ns = monotonic_ns();
    cpu_buffers_read(outside->buffers, now_ns, take_record, outside);
    if (sweeps) {
        attachments_close_ended(outside->attachments);
        outside->swept_ns = now_ns;
    }
    if (is_last)
        account_for_counters(outside);
    return MIN(timeout_ns, attachments_read_interval_ns(outside->attachments));
}

static uint32_t process_count(const struct collector *collector)
{
    return tasks_process_count(((const struct outside_collector *)collector)->tasks);
}

static void free_collector(struct collector *collector)
{
    struct outside_collector *outside = (struct outside_collector *)collector;
    g_clear_pointer(&outside->attachments, attachments_free);
    g_clear_pointer(&outside->buffers, cpu_buffers_free);
    tasks_free(outside->tasks);
    g_free(outside);
}

struct collector *outside_collector_new(struct recorder *recorder)
{
    struct outside_collector *outside = g_new0(struct outside_collector, 1);
    outside->recorder = recorder;
    outside->tasks = tasks_new(recorder);
    outside->follows_unpreloadable = recorder->plan->config.events[0].source != SOURCE_TIMER;
    outside->collector = (struct collector){follow, collect, process_count, free_collector};
    return &outside->collector;
}
