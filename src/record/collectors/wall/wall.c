/*
 * Each poll reads a thread's schedstat. The time since the last poll that was spent neither running
 * nor queued was spent blocked, and is added to the thread's blocked_ns. A poll that finds the
 * thread blocked walks its stack and records that balance under it. So the time is measured, and
 * only its division among stacks is sampled: waits that no poll saw go to the next one seen, if
 * any.
 *
 * Polls cost the launcher CPU time, so their rate adapts. A thread that has run since its last poll
 * is busy, and is polled about once a period. One that has not is idle: its stack is known, and it
 * is polled ever more rarely, until another collector reports that it has run. With many threads,
 * both intervals grow.
 */

#include "src/record/collectors/wall/wall.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/proc.h"
#include "src/record/collectors/wall/thread_state.h"
#include "src/record/recorder/address_space.h"
#include "src/record/recorder/live_stack.h"
#include "unwind/learn/frame_search.h"

enum {
    /* The interval between polls of an idle thread is its idle time so far, divided by this. */
    IDLE_SLOWDOWN = 32,
    LONGEST_IDLE_INTERVAL_NS = 250000000,
    /* Intervals are at least this long for each thread (or each busy one), to bound the cost. */
    IDLE_SPACING_NS = 400000,
    BUSY_SPACING_NS = 250000,
    /* A running thread's schedstat lags by up to a kernel tick, which is at most this long. */
    LAG_NS = 10000000,
    /* A process's maps are read again at the first age, or at the second if a walk fails. */
    MAPS_LIFETIME_NS = 1000000000,
    MAPS_RETRY_NS = 20000000,
};

/* A process's address space, shared by its watched threads. */
struct process_maps {
    GArray *mappings;
    uint64_t read_ns;
    uint32_t users; /* How many threads refer to it. */
};

struct watched_thread {
    struct polled_thread polled;
    struct named_thread thread;
    const _Atomic uint64_t *region_address;
    struct process_maps *maps;

    struct schedstat schedstat; /* At the last poll. */
    uint64_t polled_ns, due_ns; /* The last poll and the next. */
    uint64_t idle_since_ns;     /* Equal to polled_ns while the thread is busy. */
    uint64_t paused_ns;         /* The run's paused time at the last poll. */
    int64_t blocked_ns;         /* Not yet recorded. Rounding can make it negative. */
    uint64_t queued_ns;         /* Not yet recorded. */
    bool is_blocked;
    uint32_t stack, region; /* Of the last wait seen; stack is 0 before the first. */
};

struct wall_collector {
    struct collector collector;
    struct recorder *recorder;
    uint32_t event;
    uint64_t period_ns;
    GHashTable *threads; /* By tid. */
    GHashTable *maps_by_pid;
    struct thread_watcher watcher;
    uint64_t previous_ns, now_ns, next_due_ns; /* The last call, this one, and the next poll. */
    uint64_t paused_ns;
    uint32_t busy_count, counted_busy; /* Busy threads in the last round, and so far in this. */
    bool is_last;
};

bool wall_check_access(uint32_t pid, GError **error)
{
    if (access("/proc/self/schedstat", R_OK) != 0)
        return fail(error, "-e wall needs /proc/PID/schedstat, which this kernel lacks.\n"
                           "Use -e cpu-time, or a kernel built with CONFIG_SCHED_INFO.");
    const long scope = proc_sysctl("kernel/yama/ptrace_scope", 0);
    const long allowed = geteuid() == 0 ? 2 : pid == 0 ? 1 : 0;
    return scope <= allowed ||
           fail(error,
                "-e wall reads the stacks of sleeping threads, which kernel.yama.ptrace_scope=%ld "
                "forbids.\nUse -e cpu-time, or have root run: sysctl kernel.yama.ptrace_scope=%ld",
                scope, allowed);
}

static void record_wait(struct wall_collector *wall, struct watched_thread *watched, uint32_t stack,
                        uint64_t weight)
{
    if (weight == 0)
        return;
    const uint32_t id = thread_names_sample_id(wall->recorder->thread_names, &watched->thread);
    recorder_add_wait(wall->recorder,
                      (struct recording_sample){wall->now_ns, weight, id, wall->event, stack,
                                                .region = watched->region});
}

/*
 * Records up to `most_ns` of the blocked time under the last wait seen. It is rounded to whole
 * periods, because equal weights compress well; the difference carries over.
 */
static void record_blocked_time(struct wall_collector *wall, struct watched_thread *watched,
                                uint64_t most_ns)
{
    const uint64_t pending_ns = MIN((uint64_t)MAX(watched->blocked_ns, 0), most_ns);
    const uint64_t weight = (pending_ns + wall->period_ns / 2) / wall->period_ns * wall->period_ns;
    record_wait(wall, watched, watched->stack, weight);
    watched->blocked_ns -= (int64_t)weight;
}

/* Records whole periods of the time spent waiting for a processor, under a marker. */
static void record_queued_time(struct wall_collector *wall, struct watched_thread *watched)
{
    if (watched->queued_ns < wall->period_ns)
        return;
    const uint64_t weight = watched->queued_ns / wall->period_ns * wall->period_ns;
    record_wait(wall, watched, stacks_intern_marker(wall->recorder->stacks, 0, MARKER_PREEMPTED),
                weight);
    watched->queued_ns -= weight;
}

static enum unwind_end walk_once(struct stacks *stacks, const struct watched_thread *watched,
                                 const struct unwind_registers *registers, struct unwind_walk *walk)
{
    *walk = stacks_begin_walk(stacks, watched->maps->mappings, watched->polled.tid, NULL, 0, 0);
    walk->registers = *registers;
    return live_walk(watched->polled.tid, walk_without_frame_pointer, stacks_learner(stacks), walk);
}

static enum unwind_end walk_stack(struct wall_collector *wall, const struct watched_thread *watched,
                                  const struct unwind_registers *registers,
                                  struct unwind_walk *walk)
{
    struct process_maps *maps = watched->maps;
    struct recorder *recorder = wall->recorder;
    /* A library may have been loaded since we read the maps, even in place of another. */
    enum unwind_end end = UNWIND_BROKEN;
    if (wall->now_ns - maps->read_ns < MAPS_LIFETIME_NS)
        end = walk_once(recorder->stacks, watched, registers, walk);
    if (end == UNWIND_WHOLE || wall->now_ns - maps->read_ns < MAPS_RETRY_NS)
        return end;
    address_space_read(maps->mappings, recorder->modules, watched->polled.tid);
    maps->read_ns = wall->now_ns;
    return walk_once(recorder->stacks, watched, registers, walk);
}

/* Finds where the thread waits. `stack` is set only if it is blocked and stayed so meanwhile. */
static enum polled_state find_wait(struct wall_collector *wall, struct watched_thread *watched,
                                   bool has_run, uint32_t *stack, uint32_t *region)
{
    struct unwind_registers registers;
    struct unwind_walk walk = {0};
    enum unwind_end end = UNWIND_BROKEN;
    const enum polled_state state = polled_thread_read_state(&watched->polled, &registers);
    if (state == POLLED_GONE || state == POLLED_RUNNABLE)
        return state;
    if (state == POLLED_FORBIDDEN && has_run)
        return POLLED_RUNNABLE;
    if (state != POLLED_FORBIDDEN)
        end = walk_stack(wall, watched, &registers, &walk);
    /* The sampler calls clone() for no one but itself, so the wait is its own. */
    if (state == POLLED_CLONING && walk.depth > 1 &&
        modules_is_sampler(wall->recorder->modules, unwind_frame_module(walk.frames[1])))
        walk.frames[0] = walk.frames[1];
    if (watched->region_address != NULL && *watched->region_address != 0)
        live_read(watched->polled.tid, *watched->region_address, region, sizeof *region);

    /* If the thread ran during the walk, the frames may be from different stacks. */
    struct schedstat after;
    if (!polled_thread_read_schedstat(&watched->polled, &after) ||
        after.timeslices != watched->schedstat.timeslices)
        return POLLED_RUNNABLE;
    const uint32_t caller =
        stacks_intern(wall->recorder->stacks, &watched->polled.history, &walk, end);
    *stack = writer_intern_frame(wall->recorder->writer, caller, MODULE_MARKER, MARKER_WAITING);
    return POLLED_BLOCKED;
}

/* Adds the blocked and queued time since the last poll, less the share that fell in a pause. */
static void add_off_cpu_time(const struct wall_collector *wall, struct watched_thread *watched,
                             struct schedstat before, uint64_t interval_ns)
{
    const struct schedstat *now = &watched->schedstat;
    /* Totals that fall, or leap, are another thread's: it has exec'd and taken over this id. */
    if (now->running_ns - before.running_ns > interval_ns + 10 * LAG_NS ||
        now->queued_ns < before.queued_ns)
        before = *now;
    const double interval = (double)interval_ns + 1,
                 queued = (double)(now->queued_ns - before.queued_ns);
    const double on_share = MAX(1 - (double)(wall->paused_ns - watched->paused_ns) / interval, 0);
    watched->paused_ns = wall->paused_ns;
    watched->queued_ns += (uint64_t)(on_share * queued);
    watched->blocked_ns +=
        (int64_t)(on_share * (interval - queued - (double)(now->running_ns - before.running_ns)));
}

/* Polls one thread and records its waiting. False once the thread has gone. */
static bool poll_thread(struct wall_collector *wall, struct watched_thread *watched)
{
    const struct schedstat before = watched->schedstat, *now = &watched->schedstat;
    const bool exists = polled_thread_read_schedstat(&watched->polled, &watched->schedstat);
    const uint64_t now_ns = monotonic_ns(), interval_ns = now_ns - watched->polled_ns;
    watched->polled_ns = now_ns;
    add_off_cpu_time(wall, watched, before, interval_ns);
    const bool has_run =
        now->timeslices != before.timeslices || now->running_ns != before.running_ns;

    uint32_t stack = watched->stack, region = watched->region;
    enum polled_state state = exists ? POLLED_BLOCKED : POLLED_GONE;
    char name[THREAD_NAME_SIZE];
    bool is_renamed = false;
    if (exists && (has_run || !watched->is_blocked)) {
        is_renamed = polled_thread_read_name(&watched->polled, name) &&
                     strcmp(name, watched->thread.name) != 0;
        region = 0;
        state = find_wait(wall, watched, has_run, &stack, &region);
        watched->idle_since_ns = now_ns;
    }
    /*
     * If the last wait has ended, it did so within the last `uncertain_ns`, and we take the middle.
     * A thread that now runs or has gone did so only since the last call of collect(), or
     * on_activity() would have had it polled then.
     */
    const uint64_t uncertain_ns =
        state == POLLED_BLOCKED ? interval_ns : MIN(interval_ns, now_ns - wall->previous_ns);
    if (watched->is_blocked && (state != POLLED_BLOCKED || stack != watched->stack || is_renamed))
        record_blocked_time(wall, watched, interval_ns - uncertain_ns / 2);
    if (is_renamed)
        thread_names_set(wall->recorder->thread_names, &watched->thread, name);
    watched->is_blocked = state == POLLED_BLOCKED;
    if (watched->is_blocked) {
        watched->stack = stack;
        watched->region = region;
        record_blocked_time(wall, watched, UINT64_MAX);
    }
    record_queued_time(wall, watched);
    return state != POLLED_GONE;
}

static uint64_t next_interval_ns(const struct wall_collector *wall,
                                 const struct watched_thread *watched)
{
    const uint64_t idle_ns = watched->polled_ns - watched->idle_since_ns;
    const uint64_t busy_ns = MAX(wall->period_ns, (uint64_t)wall->busy_count * BUSY_SPACING_NS);
    const uint64_t crowded_ns = (uint64_t)g_hash_table_size(wall->threads) * IDLE_SPACING_NS;
    /* At random, so that the polls never fall in step with the program. */
    if (idle_ns == 0)
        return busy_ns / 2 + (uint64_t)g_random_double_range(0, (double)busy_ns);
    return MAX(MAX(busy_ns, MIN(idle_ns / IDLE_SLOWDOWN, LONGEST_IDLE_INTERVAL_NS)),
               MIN(crowded_ns, idle_ns * 4));
}

static void release(struct wall_collector *wall, struct watched_thread *watched)
{
    if (--watched->maps->users == 0) {
        g_array_unref(watched->maps->mappings);
        g_hash_table_remove(wall->maps_by_pid, GUINT_TO_POINTER(watched->polled.pid));
    }
    polled_thread_close(&watched->polled);
}

/* Returns TRUE, which removes the thread from the table, once it has gone. */
static gboolean poll_if_due(gpointer tid G_GNUC_UNUSED, gpointer value, gpointer context)
{
    struct wall_collector *wall = context;
    struct watched_thread *watched = value;
    /* A poll that is nearly due is done now, to spare a wake-up. */
    const uint64_t early_ns = (watched->due_ns - watched->polled_ns) / 4;
    if (wall->is_last || watched->due_ns <= wall->now_ns + early_ns) {
        if (!poll_thread(wall, watched)) {
            release(wall, watched);
            return TRUE;
        }
        watched->due_ns = watched->polled_ns + next_interval_ns(wall, watched);
    }
    wall->counted_busy += watched->idle_since_ns == watched->polled_ns;
    wall->next_due_ns = MIN(wall->next_due_ns, watched->due_ns);
    return FALSE;
}

static uint64_t collect(struct collector *collector, bool is_last)
{
    struct wall_collector *wall = (struct wall_collector *)collector;
    wall->paused_ns = pause_total_ns(wall->recorder->pause_state, monotonic_ns());
    wall->previous_ns = wall->now_ns;
    wall->now_ns = monotonic_ns();
    if (is_last || wall->now_ns >= wall->next_due_ns) {
        wall->is_last = is_last;
        wall->next_due_ns = UINT64_MAX;
        wall->counted_busy = 0;
        g_hash_table_foreach_remove(wall->threads, poll_if_due, wall);
        wall->busy_count = wall->counted_busy;
    }
    const uint64_t now_ns = monotonic_ns();
    return wall->next_due_ns > now_ns ? wall->next_due_ns - now_ns : 0;
}

static struct watched_thread *watch(struct wall_collector *wall, const struct new_thread *thread)
{
    void *const pid = GUINT_TO_POINTER(thread->names.pid);
    struct watched_thread *watched = g_new0(struct watched_thread, 1);
    polled_thread_open(&watched->polled, thread->names.pid, thread->names.tid);
    watched->polled_ns = MIN(thread->start_ns, monotonic_ns());
    watched->paused_ns = wall->paused_ns;
    if (thread->start_ns == 0) {
        polled_thread_read_schedstat(&watched->polled, &watched->schedstat);
        watched->polled_ns = monotonic_ns();
    }
    watched->maps = g_hash_table_lookup(wall->maps_by_pid, pid);
    if (watched->maps == NULL) {
        watched->maps = g_new0(struct process_maps, 1);
        watched->maps->mappings = address_space_new();
        g_hash_table_insert(wall->maps_by_pid, pid, watched->maps);
    }
    watched->maps->users++;
    g_hash_table_insert(wall->threads, GUINT_TO_POINTER(thread->names.tid), watched);
    return watched;
}

static bool is_in_target(const struct wall_collector *wall, const struct recording_thread *ids)
{
    return wall->recorder->plan->from_outside ||
           (proc_is_descendant(ids->pid) && proc_process_of(ids->tid) == ids->pid);
}

static void on_thread(const struct new_thread *thread, uint32_t id, void *context)
{
    struct wall_collector *wall = context;
    if (thread->has_own_pids) {
        wall->recorder->sums[wall->event].unarmed++;
        return;
    }
    struct watched_thread *watched =
        g_hash_table_lookup(wall->threads, GUINT_TO_POINTER(thread->names.tid));
    /* The ids may come from a ring, where the target can write any. */
    if (watched == NULL && !is_in_target(wall, &thread->names))
        return;
    if (watched == NULL)
        watched = watch(wall, thread);
    else
        watched->maps->read_ns = 0; /* It has exec'd. */
    watched->thread = named_thread_of(id, thread->names.name);
    watched->region_address = thread->region_address;
    watched->due_ns = watched->polled_ns;
    wall->next_due_ns = 0;
}

/* An idle thread has run, so its wait is over: poll it now, not at the end of its long interval. */
static void on_activity(uint32_t tid, void *context)
{
    struct wall_collector *wall = context;
    struct watched_thread *watched = g_hash_table_lookup(wall->threads, GUINT_TO_POINTER(tid));
    if (watched != NULL && watched->idle_since_ns != watched->polled_ns) {
        watched->due_ns = watched->polled_ns;
        wall->next_due_ns = 0;
    }
}

static void release_entry(gpointer tid G_GNUC_UNUSED, gpointer watched, gpointer wall)
{
    release(wall, watched);
}

static void free_collector(struct collector *collector)
{
    struct wall_collector *wall = (struct wall_collector *)collector;
    wall->recorder->watcher = NULL;
    g_hash_table_foreach(wall->threads, release_entry, wall);
    g_hash_table_unref(wall->threads);
    g_hash_table_unref(wall->maps_by_pid);
    g_free(wall);
}

struct collector *wall_collector_new(struct recorder *recorder)
{
    uint32_t event = 0;
    while (!recorder->plan->events[event].event.is_wall)
        if (++event == recorder->plan->config.event_count)
            return NULL;

    struct wall_collector *wall = g_new(struct wall_collector, 1);
    *wall = (struct wall_collector){
        .collector = {.collect = collect, .free = free_collector},
        .recorder = recorder,
        .event = event,
        .period_ns = recorder->plan->events[event].period,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .maps_by_pid = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    wall->watcher = (struct thread_watcher){on_thread, on_activity, wall};
    recorder->watcher = &wall->watcher;
    return &wall->collector;
}
