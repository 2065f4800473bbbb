#include "src/record/collectors/outside/outside.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "sampler/setup/executable.h"
#include "src/record/collectors/outside/attachments.h"
#include "src/record/collectors/outside/sample.h"

enum {
    SWEEP_INTERVAL_NS = 250000000,
    /* A stranger is announced before its exec, which may be slow or may fail. */
    STRANGER_PATIENCE_NS = 2000000000,
    STRANGER_POLL_NS = 250000,
};

struct outside {
    struct collector collector;
    struct recorder *recorder;
    struct tasks *tasks;
    struct cpu_buffers *buffers; /* NULL until first needed. */
    struct taps *taps;
    bool follows_strangers;
    uint64_t announced_ns[MAX_UNPRELOADABLE];
    uint64_t swept_ns;
    uint32_t last_thread;
    uint64_t last_periods[MAX_EVENTS];
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

static void take_sample(struct outside *outside, const struct perf_event_header *record,
                        const struct record_id *id, const struct tapped_event *tapped)
{
    struct recorder *recorder = outside->recorder;
    struct task *task = tasks_get(outside->tasks, id->pid, id->tid);
    if (task->tap == 0)
        task->tap = tapped->tid;
    if (task->tap != tapped->tid)
        return;

    const uint32_t event = tapped->event;
    const struct event_config *config = &recorder->plan->config.events[event];
    const uint64_t weight = sample_weight(record, tapped->fixed_period),
                   period = recorder->plan->events[event].period;
    struct event_stats *sums = &recorder->sums[event];
    sums->interrupts++;
    outside->last_thread = task->thread;
    outside->last_periods[event] = weight;
    recorder_note_activity(recorder, id->tid);
    if (recorder->session->shared->paused) {
        sums->paused_weight += weight;
        return;
    }
    sums->withheld_weight += period - config->threshold;
    recorder_add_sample(
        recorder, (struct recording_sample){
                      id->time_ns, weight, task->thread, event,
                      .stack = sample_intern_stack(recorder, task, record, tapped->fixed_period)});
}

static void take_record(const struct perf_event_header *record, const struct record_id *id,
                        void *context)
{
    struct outside *outside = context;
    const struct tapped_event *tapped = taps_find(outside->taps, id->id);
    if (tapped == NULL)
        return;
    struct event_stats *sums = &outside->recorder->sums[tapped->event];
    if (record->type == PERF_RECORD_SAMPLE) {
        take_sample(outside, record, id, tapped);
    } else if (record->type == PERF_RECORD_THROTTLE) {
        sums->throttle_records++;
    } else if (record->type == PERF_RECORD_LOST) {
        /* The kernel does not say whose they were. */
        const uint64_t count = ((const struct lost_record *)record)->count;
        sums->samples_lost += count;
        sums->interrupts += count;
        recorder_add_remainder(outside->recorder, outside->last_thread, tapped->event, 0,
                               REMAINDER_LOST, count * outside->last_periods[tapped->event]);
    } else {
        tasks_update(outside->tasks, record, id);
    }
}

static bool open_buffers(struct outside *outside, GError **error)
{
    if (outside->buffers != NULL)
        return true;
    outside->buffers = cpu_buffers_new();
    if (outside->buffers == NULL)
        return fail(error,
                    "cannot map the kernel's sample buffers: %s.\n"
                    "Raise `ulimit -l`, or end other profilers that are running.",
                    g_strerror(errno));
    outside->taps = taps_new(outside->recorder->plan, outside->buffers);
    return true;
}

static bool explain(int failure, uint32_t pid, GError **error)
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

static bool follow_children(struct outside *outside, GError **error)
{
    if (!open_buffers(outside, error))
        return false;
    const int failure = taps_add(outside->taps, (uint32_t)gettid(), true);
    return failure == 0 || explain(failure, (uint32_t)getpid(), error);
}

static bool attach(struct outside *outside, uint32_t pid, GError **error)
{
    /* The second round finds threads that an untapped one started during the first. */
    enum {
        ROUNDS = 3
    };
    if (!open_buffers(outside, error))
        return false;
    bool tapped_any = false;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) tids = proc_threads(pid);
        for (guint i = 0; i < tids->len; i++) {
            const uint32_t tid = g_array_index(tids, uint32_t, i);
            const int failure =
                taps_has(outside->taps, tid) ? ESRCH : taps_add(outside->taps, tid, false);
            if (failure != 0 && failure != ESRCH)
                return explain(failure, pid, error);
            if (failure == 0)
                tasks_get(outside->tasks, pid, tid)->tap = tid;
            tapped_any |= failure == 0;
        }
    }
    return tapped_any || explain(ESRCH, pid, error);
}

static bool follow(struct collector *collector, uint32_t pid, GError **error)
{
    struct outside *outside = (struct outside *)collector;
    if (pid != 0)
        return attach(outside, pid, error);
    return !outside->recorder->plan->from_outside || follow_children(outside, error);
}

/* True once there is nothing more to wait for. */
static bool meet_stranger(struct outside *outside, uint32_t pid)
{
    g_autofree char *program = proc_path(pid, "exe");
    /* The number comes from the target, so it could be anyone's. */
    if (access(program, F_OK) != 0 || !proc_is_descendant(pid))
        return true;
    if (executable_inspect(AT_FDCWD, program) == EXECUTABLE_PRELOADABLE)
        return false;
    /* If this fails, its time still shows, as unprofiled. */
    attach(outside, pid, NULL);
    return true;
}

/* Returns how soon to look again. */
static uint64_t meet_strangers(struct outside *outside, uint64_t now_ns)
{
    uint64_t patience_ns = UINT64_MAX;
    for (size_t i = 0; i < MAX_UNPRELOADABLE; i++) {
        _Atomic uint32_t *slot = &outside->recorder->session->shared->unpreloadable[i];
        const uint32_t pid = *slot;
        if (pid == 0)
            continue;
        if (outside->announced_ns[i] == 0)
            outside->announced_ns[i] = now_ns;
        const uint64_t waited_ns = now_ns - outside->announced_ns[i];
        if (!outside->follows_strangers || meet_stranger(outside, pid) ||
            waited_ns > STRANGER_PATIENCE_NS) {
            outside->announced_ns[i] = 0;
            *slot = 0;
        } else {
            patience_ns = MIN(patience_ns, STRANGER_POLL_NS + waited_ns / 4);
        }
    }
    return patience_ns;
}

static uint64_t collect(struct collector *collector, bool is_last G_GNUC_UNUSED)
{
    struct outside *outside = (struct outside *)collector;
    const uint64_t patience_ns = meet_strangers(outside, monotonic_ns());
    if (outside->taps == NULL)
        return patience_ns;
    const bool sweeps = monotonic_ns() - outside->swept_ns > SWEEP_INTERVAL_NS;
    if (sweeps)
        taps_find_ended(outside->taps);
    const uint64_t now_ns = monotonic_ns();
    cpu_buffers_read(outside->buffers, now_ns, take_record, outside);
    if (sweeps) {
        taps_close_ended(outside->taps);
        outside->swept_ns = now_ns;
    }
    return MIN(patience_ns, taps_patience_ns(outside->taps));
}

static uint32_t process_count(const struct collector *collector)
{
    return tasks_process_count(((const struct outside *)collector)->tasks);
}

static void free_collector(struct collector *collector)
{
    struct outside *outside = (struct outside *)collector;
    g_clear_pointer(&outside->taps, taps_free);
    g_clear_pointer(&outside->buffers, cpu_buffers_free);
    tasks_free(outside->tasks);
    g_free(outside);
}

struct collector *outside_collector_new(struct recorder *recorder)
{
    struct outside *outside = g_new0(struct outside, 1);
    outside->recorder = recorder;
    outside->tasks = tasks_new(recorder);
    outside->follows_strangers = recorder->plan->config.events[0].source != SOURCE_TIMER;
    outside->collector = (struct collector){follow, collect, process_count, free_collector};
    return &outside->collector;
}
