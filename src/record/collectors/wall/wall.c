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
    /* A wait is looked at ever more rarely, so its end is known to this part of its length. */
    IDLE_SLOWDOWN = 32,
    LONGEST_IDLE_INTERVAL_NS = 250000000,
    /* The least time between looks for each thread there is: this bounds what they cost. */
    IDLE_SPACING_NS = 400000,
    BUSY_SPACING_NS = 250000,
    /* Beyond the kernel's tick, by which a running thread's figures lag. */
    LAG_NS = 10000000,
    SPACE_LIFE_NS = 1000000000,
    SPACE_RETRY_NS = 20000000,
};

struct space {
    GArray *mappings;
    uint64_t read_ns;
    uint32_t users;
};

struct watched {
    struct sleeper sleeper;
    uint32_t thread;
    const _Atomic uint64_t *region_address;
    struct space *space;

    struct schedule schedule; /* At the last look. */
    uint64_t looked_ns, due_ns, idle_since_ns;
    uint64_t paused_ns;
    int64_t blocked_ns; /* Not yet given to a stack. */
    uint64_t queued_ns; /* Likewise. */
    bool is_blocked;
    uint32_t stack, region; /* Of the last wait seen; stack is 0 before the first. */
};

struct waits {
    struct collector collector;
    struct recorder *recorder;
    uint32_t event;
    uint64_t period_ns;
    GHashTable *threads; /* By tid. */
    GHashTable *spaces;  /* By pid. */
    struct thread_watcher watcher;
    uint64_t before_ns, now_ns, next_due_ns; /* The last call, this one, and the next look. */
    uint64_t paused_ns;
    uint32_t busy_count, counted_busy;
    bool at_all;
};

bool waits_check(uint32_t pid, GError **error)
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

static void record(struct waits *waits, const struct watched *watched, uint32_t stack,
                   uint64_t weight)
{
    if (weight != 0)
        recorder_add_wait(waits->recorder, (struct recording_sample){
                                               waits->now_ns, weight, watched->thread, waits->event,
                                               stack, .region = watched->region});
}

/* Gives the last wait seen up to `most_ns` of the blocked time, in whole periods: they compress. */
static void pay(struct waits *waits, struct watched *watched, uint64_t most_ns)
{
    const uint64_t owed_ns = MIN((uint64_t)MAX(watched->blocked_ns, 0), most_ns);
    const uint64_t weight = (owed_ns + waits->period_ns / 2) / waits->period_ns * waits->period_ns;
    record(waits, watched, watched->stack, weight);
    watched->blocked_ns -= (int64_t)weight;
}

static void pay_queued(struct waits *waits, struct watched *watched)
{
    if (watched->queued_ns < waits->period_ns)
        return;
    const uint64_t weight = watched->queued_ns / waits->period_ns * waits->period_ns;
    record(waits, watched, stacks_intern_marker(waits->recorder->stacks, 0, MARKER_PREEMPTED),
           weight);
    watched->queued_ns -= weight;
}

static enum unwind_end walk_once(struct stacks *stacks, const struct watched *watched,
                                 const struct unwind_registers *registers, struct unwind_walk *walk)
{
    *walk = stacks_begin_walk(stacks, watched->space->mappings, NULL, 0, 0);
    walk->registers = *registers;
    return live_walk(watched->sleeper.tid, walk_without_frame_pointer, stacks_learner(stacks),
                     walk);
}

static enum unwind_end walk_stack(struct waits *waits, const struct watched *watched,
                                  const struct unwind_registers *registers,
                                  struct unwind_walk *walk)
{
    struct space *space = watched->space;
    struct recorder *recorder = waits->recorder;
    /* A library may have been loaded since we read the maps, even in place of another. */
    enum unwind_end end = UNWIND_BROKEN;
    if (waits->now_ns - space->read_ns < SPACE_LIFE_NS)
        end = walk_once(recorder->stacks, watched, registers, walk);
    if (end == UNWIND_WHOLE || waits->now_ns - space->read_ns < SPACE_RETRY_NS)
        return end;
    space_read(space->mappings, recorder->modules, watched->sleeper.tid);
    space->read_ns = waits->now_ns;
    return walk_once(recorder->stacks, watched, registers, walk);
}

/* Finds where the thread waits. `stack` is set only if it is blocked and stayed so meanwhile. */
static enum sleeper_state find_wait(struct waits *waits, struct watched *watched, bool has_run,
                                    uint32_t *stack, uint32_t *region)
{
    struct unwind_registers registers;
    struct unwind_walk walk = {0};
    enum unwind_end end = UNWIND_BROKEN;
    const enum sleeper_state state = sleeper_find(&watched->sleeper, &registers);
    if (state == SLEEPER_GONE || state == SLEEPER_RUNNABLE)
        return state;
    if (state == SLEEPER_HIDDEN && has_run)
        return SLEEPER_RUNNABLE;
    if (state == SLEEPER_BLOCKED)
        end = walk_stack(waits, watched, &registers, &walk);
    if (watched->region_address != NULL && *watched->region_address != 0)
        live_read(watched->sleeper.tid, *watched->region_address, region, sizeof *region);

    struct schedule after;
    if (!sleeper_read_schedule(&watched->sleeper, &after) || after.turns != watched->schedule.turns)
        return SLEEPER_RUNNABLE;
    const uint32_t caller =
        stacks_intern(waits->recorder->stacks, &watched->sleeper.history, &walk, end);
    *stack = writer_intern_frame(waits->recorder->writer, caller, MODULE_MARKER, MARKER_WAITING);
    return SLEEPER_BLOCKED;
}

/* Adds the time off the processor since the last look; of a pause, nothing. */
static void take_figures(const struct waits *waits, struct watched *watched, struct schedule before,
                         uint64_t interval_ns)
{
    const struct schedule *now = &watched->schedule;
    /* Figures that fall, or leap, are another thread's: it has exec'd and taken over this id. */
    if (now->running_ns - before.running_ns > interval_ns + 10 * LAG_NS ||
        now->queued_ns < before.queued_ns)
        before = *now;
    const double interval = (double)interval_ns + 1,
                 queued = (double)(now->queued_ns - before.queued_ns);
    const double on_share = MAX(1 - (double)(waits->paused_ns - watched->paused_ns) / interval, 0);
    watched->paused_ns = waits->paused_ns;
    watched->queued_ns += (uint64_t)(on_share * queued);
    watched->blocked_ns +=
        (int64_t)(on_share * (interval - queued - (double)(now->running_ns - before.running_ns)));
}

/* False once the thread has gone. */
static bool look_at(struct waits *waits, struct watched *watched)
{
    const struct schedule before = watched->schedule, *now = &watched->schedule;
    const bool exists = sleeper_read_schedule(&watched->sleeper, &watched->schedule);
    const uint64_t now_ns = monotonic_ns(), interval_ns = now_ns - watched->looked_ns;
    watched->looked_ns = now_ns;
    take_figures(waits, watched, before, interval_ns);
    const bool has_run = now->turns != before.turns || now->running_ns != before.running_ns;

    uint32_t stack = watched->stack, region = watched->region;
    enum sleeper_state state = exists ? SLEEPER_BLOCKED : SLEEPER_GONE;
    if (exists && (has_run || !watched->is_blocked)) {
        region = 0;
        state = find_wait(waits, watched, has_run, &stack, &region);
        watched->idle_since_ns = now_ns;
    }
    /* The last wait ended since the last look; if the thread went on to run or end, only lately. */
    const uint64_t doubt_ns =
        state == SLEEPER_BLOCKED ? interval_ns : MIN(interval_ns, now_ns - waits->before_ns);
    if (watched->is_blocked && (state != SLEEPER_BLOCKED || stack != watched->stack))
        pay(waits, watched, interval_ns - doubt_ns / 2);
    watched->is_blocked = state == SLEEPER_BLOCKED;
    if (watched->is_blocked) {
        watched->stack = stack;
        watched->region = region;
        pay(waits, watched, UINT64_MAX);
    }
    pay_queued(waits, watched);
    return state != SLEEPER_GONE;
}

static uint64_t next_interval_ns(const struct waits *waits, const struct watched *watched)
{
    const uint64_t idle_ns = watched->looked_ns - watched->idle_since_ns;
    const uint64_t busy_ns = MAX(waits->period_ns, (uint64_t)waits->busy_count * BUSY_SPACING_NS);
    const uint64_t crowded_ns = (uint64_t)g_hash_table_size(waits->threads) * IDLE_SPACING_NS;
    /* By chance, so that the looks never fall in step with the program. */
    if (idle_ns == 0)
        return busy_ns / 2 + (uint64_t)g_random_double_range(0, (double)busy_ns);
    return MAX(MAX(busy_ns, MIN(idle_ns / IDLE_SLOWDOWN, LONGEST_IDLE_INTERVAL_NS)),
               MIN(crowded_ns, idle_ns * 4));
}

static void release(struct waits *waits, struct watched *watched)
{
    if (--watched->space->users == 0) {
        g_array_unref(watched->space->mappings);
        g_hash_table_remove(waits->spaces, GUINT_TO_POINTER(watched->sleeper.pid));
    }
    sleeper_close(&watched->sleeper);
}

static gboolean visit(gpointer tid G_GNUC_UNUSED, gpointer value, gpointer context)
{
    struct waits *waits = context;
    struct watched *watched = value;
    /* A look that is nearly due is taken along, to spare a wake-up. */
    const uint64_t early_ns = (watched->due_ns - watched->looked_ns) / 4;
    if (waits->at_all || watched->due_ns <= waits->now_ns + early_ns) {
        if (!look_at(waits, watched)) {
            release(waits, watched);
            return TRUE;
        }
        watched->due_ns = watched->looked_ns + next_interval_ns(waits, watched);
    }
    waits->counted_busy += watched->idle_since_ns == watched->looked_ns;
    waits->next_due_ns = MIN(waits->next_due_ns, watched->due_ns);
    return FALSE;
}

static uint64_t collect(struct collector *collector, bool at_all)
{
    struct waits *waits = (struct waits *)collector;
    waits->paused_ns = pause_total_ns(waits->recorder->pause_state, monotonic_ns());
    waits->before_ns = waits->now_ns;
    waits->now_ns = monotonic_ns();
    if (at_all || waits->now_ns >= waits->next_due_ns) {
        waits->at_all = at_all;
        waits->next_due_ns = UINT64_MAX;
        waits->counted_busy = 0;
        g_hash_table_foreach_remove(waits->threads, visit, waits);
        waits->busy_count = waits->counted_busy;
    }
    const uint64_t now_ns = monotonic_ns();
    return waits->next_due_ns > now_ns ? waits->next_due_ns - now_ns : 0;
}

static struct watched *watch(struct waits *waits, const struct new_thread *thread)
{
    void *const pid = GUINT_TO_POINTER(thread->names.pid);
    struct watched *watched = g_new0(struct watched, 1);
    sleeper_open(&watched->sleeper, thread->names.pid, thread->names.tid);
    watched->looked_ns = MIN(thread->start_ns, monotonic_ns());
    watched->paused_ns = waits->paused_ns;
    if (thread->start_ns == 0) {
        sleeper_read_schedule(&watched->sleeper, &watched->schedule);
        watched->looked_ns = monotonic_ns();
    }
    watched->space = g_hash_table_lookup(waits->spaces, pid);
    if (watched->space == NULL) {
        watched->space = g_new0(struct space, 1);
        watched->space->mappings = space_new();
        g_hash_table_insert(waits->spaces, pid, watched->space);
    }
    watched->space->users++;
    g_hash_table_insert(waits->threads, GUINT_TO_POINTER(thread->names.tid), watched);
    return watched;
}

static void on_thread(const struct new_thread *thread, uint32_t id, void *context)
{
    struct waits *waits = context;
    if (thread->has_own_pids) {
        waits->recorder->sums[waits->event].unarmed++;
        return;
    }
    struct watched *watched =
        g_hash_table_lookup(waits->threads, GUINT_TO_POINTER(thread->names.tid));
    if (watched == NULL)
        watched = watch(waits, thread);
    else
        watched->space->read_ns = 0; /* It has exec'd. */
    watched->thread = id;
    watched->region_address = thread->region_address;
    watched->due_ns = watched->looked_ns;
    waits->next_due_ns = 0;
}

/* Ends a long wait's rare looks. */
static void on_activity(uint32_t tid, void *context)
{
    struct waits *waits = context;
    struct watched *watched = g_hash_table_lookup(waits->threads, GUINT_TO_POINTER(tid));
    if (watched != NULL && watched->idle_since_ns != watched->looked_ns) {
        watched->due_ns = watched->looked_ns;
        waits->next_due_ns = 0;
    }
}

static void release_entry(gpointer tid G_GNUC_UNUSED, gpointer watched, gpointer waits)
{
    release(waits, watched);
}

static void free_collector(struct collector *collector)
{
    struct waits *waits = (struct waits *)collector;
    waits->recorder->watcher = NULL;
    g_hash_table_foreach(waits->threads, release_entry, waits);
    g_hash_table_unref(waits->threads);
    g_hash_table_unref(waits->spaces);
    g_free(waits);
}

struct collector *wall_collector_new(struct recorder *recorder)
{
    uint32_t event = 0;
    while (!recorder->plan->events[event].event.is_wall)
        if (++event == recorder->plan->config.event_count)
            return NULL;

    struct waits *waits = g_new(struct waits, 1);
    *waits = (struct waits){
        .collector = {.collect = collect, .free = free_collector},
        .recorder = recorder,
        .event = event,
        .period_ns = recorder->plan->events[event].period,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .spaces = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    waits->watcher = (struct thread_watcher){on_thread, on_activity, waits};
    recorder->watcher = &waits->watcher;
    return &waits->collector;
}
