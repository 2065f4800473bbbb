#include "report/tables/overview.h"

#include <string.h>
#include <sys/wait.h>

#include "base/pair_map.h"
#include "report/parallel/activities.h"
#include "report/parallel/cores.h"
#include "report/parallel/efficiency.h"

const struct overhead_name OVERHEAD_NAMES[OVERHEAD_PART_COUNT] = {
    [OVERHEAD_INTERRUPTS] = {"interrupts", "interrupts"},
    [OVERHEAD_HANDLER] = {"handler", "handler"},
    [OVERHEAD_SET_UP] = {"set_up", "set-up"},
    [OVERHEAD_SWITCHES] = {"context_switches", "context switches"},
    [OVERHEAD_REFILL] = {"caches", "caches"},
    [OVERHEAD_LAUNCHER] = {"launcher", "launcher"},
    [OVERHEAD_BEFORE_AFTER] = {"before_and_after", "before and after"},
};

static const char *const remainder_keys[MARKER_COUNT] = {
    [MARKER_KERNEL] = "kernel",           [MARKER_LOST] = "lost",
    [MARKER_THROTTLED] = "throttled",     [MARKER_START_UP] = "start_up",
    [MARKER_THREAD_TAIL] = "thread_tail", [MARKER_UNARMED] = "unarmed",
    [MARKER_UNPROFILED] = "unprofiled",   [MARKER_PREEMPTED] = "preempted",
    [MARKER_NOT_COUNTED] = "not_counted", [MARKER_PROFILER] = "profiler",
};

const char *overview_remainder_key(enum marker marker)
{
    return marker < MARKER_COUNT ? remainder_keys[marker] : NULL;
}

struct marker_sums {
    struct sum by_marker[MARKER_COUNT + 1];
};

/* For each event, the sum of the stacks that hold each marker. */
static struct marker_sums *sum_markers(const struct profile *profile)
{
    g_autofree uint16_t *markers = g_new0(uint16_t, profile->node_count);
    for (uint32_t node = 1; node < profile->node_count; node++) {
        const struct profile_function *function = profile_node_function(profile, node);
        markers[node] = markers[profile->nodes[node].parent];
        if (function->marker < MARKER_COUNT)
            markers[node] |= (uint16_t)(1U << function->marker);
    }
    struct marker_sums *sums = g_new0(struct marker_sums, profile->event_count + 1);
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        for (unsigned left = markers[tally->node]; left != 0; left &= left - 1)
            sum_add(&sums[tally->event].by_marker[__builtin_ctz(left)],
                    (struct sum){tally->weight, tally->samples});
    }
    return sums;
}

static json_t *describe_event(const struct profile_event *event, const struct sum *by_marker)
{
    const struct recording_event *info = &event->info;
    const struct recording_event_totals *totals = &event->totals;
    json_t *row = json_pack("{ss ss ss ss sb}", "name", info->name, "source", info->source,
                            "reason", info->reason, "unit", info->is_time ? "seconds" : "count",
                            "includes_kernel", info->includes_kernel);
    row_set(row, "threshold", row_weight(event, (double)info->threshold));
    row_set(row, "total", row_weight(event, (double)event->weight));
    row_set(row, "unfiltered_total", row_weight(event, (double)event->unfiltered_weight));
    if (event->timed_weight != 0)
        row_set(row, "total_seconds", row_number(row_seconds(event, row_get(row, "total"))));
    row_set(row, "counted_percent",
            json_real(100 - sums_percent(totals->uncounted_ns, totals->enabled_ns)));
    if (info->is_wall)
        row_set(row, "waiting",
                row_weight(event, (double)(by_marker[MARKER_WAITING].weight +
                                           by_marker[MARKER_PREEMPTED].weight)));

    json_t *remainders = json_object();
    uint64_t not_sampled = 0;
    for (enum marker marker = MARKER_FIRST_REMAINDER; marker < MARKER_COUNT; marker++) {
        row_set(remainders, remainder_keys[marker],
                row_weight(event, (double)by_marker[marker].weight));
        not_sampled += by_marker[marker].weight;
    }
    row_set(row, "not_sampled", row_weight(event, (double)not_sampled));
    row_set(row, "remainders", remainders);

    row_set_count(row, "samples", event->samples);
    row_set_count(row, "stacks_too_deep", by_marker[MARKER_TOO_DEEP].samples);
    row_set_count(row, "stacks_broken", by_marker[MARKER_BROKEN_STACK].samples);
    row_set_count(row, "lost_ring_full", totals->lost[LOSS_RING_FULL]);
    row_set_count(row, "rings_corrupt", totals->lost[LOSS_RING_CORRUPT]);
    row_set_count(row, "interrupts", totals->interrupts);
    row_set_count(row, "interrupt_cost_ns", totals->interrupt_cost_ns);
    row_set_count(row, "handler_ns", totals->handler_ns);
    row_set(row, "throttle_percent",
            json_real(sums_percent(totals->thresholds_throttled, totals->thresholds_due)));
    row_set_count(row, "kernel_throttle_records", totals->kernel_throttle_records);
    row_set_count(row, "threads_unarmed", totals->threads_unarmed);
    row_set_count(row, "threads_fell_back", totals->threads_fell_back);
    return row;
}

static void add_events(json_t *overview, const struct profile *profile)
{
    g_autofree struct marker_sums *marker_sums = sum_markers(profile);
    json_t *events = json_array();
    uint64_t samples = 0, cut_short = 0;
    for (uint32_t i = 0; i < profile->event_count; i++) {
        const struct sum *by_marker = marker_sums[i].by_marker;
        json_array_append_new(events, describe_event(&profile->events[i], by_marker));
        samples += profile->events[i].samples;
        cut_short += by_marker[MARKER_TOO_DEEP].samples + by_marker[MARKER_BROKEN_STACK].samples;
    }
    row_set_text(overview, "event", profile->event_count > 0 ? profile->events[0].info.name : NULL);
    row_set_text(overview, "source",
                 profile->event_count > 0 ? profile->events[0].info.source : NULL);
    row_set_count(overview, "samples", samples);
    row_set_count(overview, "lost_samples", profile->lost_samples);
    row_set_count(overview, "stacks_cut_short", cut_short);
    row_set(overview, "events", events);
}

/* A thread is listed anew after each exec and for each name, so these count distinct ids. */
static void add_thread_counts(json_t *overview, const struct profile *profile)
{
    struct pair_map threads = {0}, processes = {0};
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct profile_thread *thread = &profile->threads[i];
        pair_map_intern(&threads, thread->run, thread->tid, 1);
        pair_map_intern(&processes, thread->run, thread->pid, 1);
    }
    row_set_count(overview, "process_count", processes.count);
    row_set_count(overview, "thread_count", threads.count);
    pair_map_clear(&threads);
    pair_map_clear(&processes);
}

static int by_rank(const void *left, const void *right)
{
    const uint32_t a = (*(const struct profile_run *const *)left)->rank,
                   b = (*(const struct profile_run *const *)right)->rank;
    return (a > b) - (a < b);
}

/* A merged recording has its runs in the order in which they happened to be read. */
static GPtrArray *runs_by_rank(const struct profile *profile)
{
    GPtrArray *runs = g_ptr_array_sized_new(profile->run_count);
    for (uint32_t i = 0; i < profile->run_count; i++)
        g_ptr_array_add(runs, (void *)&profile->runs[i]);
    g_ptr_array_sort(runs, by_rank);
    return runs;
}

/* Where the runs differ, the first of `runs` speaks for all. */
static void add_runs(json_t *overview, const struct profile *profile, const GPtrArray *runs)
{
    struct recording_totals sum = {0};
    json_t *metadata = json_object();
    for (uint32_t i = profile->run_count; i-- > 0;) {
        const struct profile_run *run = runs->pdata[i];
        sum.user_ns += run->totals.user_ns;
        sum.system_ns += run->totals.system_ns;
        sum.paused_ns = MAX(sum.paused_ns, run->totals.paused_ns);
        sum.launcher_cpu_ns += run->totals.launcher_cpu_ns;
        sum.paused_cpu_ns += run->totals.paused_cpu_ns;
        sum.processes_left_running += run->totals.processes_left_running;
        if (run->totals.wait_status != 0)
            sum.wait_status = run->totals.wait_status;
        for (const char *const *pair = run->metadata; *pair != NULL; pair += 2)
            row_set_text(metadata, pair[0], pair[1]);
    }
    const int status = profile->runs[0].is_folded ? -1 : sum.wait_status;
    row_set(overview, "exit_status",
            status != -1 && WIFEXITED(status) ? json_integer(WEXITSTATUS(status)) : json_null());
    row_set(overview, "signal",
            status != -1 && WIFSIGNALED(status) ? json_integer(WTERMSIG(status)) : json_null());
    row_set_count(overview, "run_count", profile->run_count);
    row_set_count(overview, "processes_left_running", sum.processes_left_running);
    row_set_seconds(overview, "elapsed_seconds", profile->elapsed_ns);
    row_set_seconds(overview, "cpu_seconds", profile->cpu_ns);
    row_set_seconds(overview, "user_seconds", sum.user_ns);
    row_set_seconds(overview, "system_seconds", sum.system_ns);
    /* The tree's CPU time is known only once a run has ended. */
    static const char *const cpu_keys[] = {"cpu_seconds", "user_seconds", "system_seconds"};
    for (size_t i = 0; profile->cpu_ns == 0 && i < G_N_ELEMENTS(cpu_keys); i++)
        row_set(overview, cpu_keys[i], json_null());
    row_set_seconds(overview, "paused_seconds", sum.paused_ns);
    row_set_seconds(overview, "paused_cpu_seconds", sum.paused_cpu_ns);
    row_set_seconds(overview, "launcher_cpu_seconds", sum.launcher_cpu_ns);
    row_set(overview, "metadata", metadata);
}

/* Whether the command is one that starts ranks, which may be on other nodes. */
static bool starts_job(const struct profile *profile)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun",
                                            "srun",   "aprun",   "jsrun",   NULL};
    const struct profile_run *run = &profile->runs[0];
    g_autofree char *first_word = g_strndup(run->command, strcspn(run->command, " "));
    g_autofree char *program =
        g_strndup(row_base_name(first_word), strcspn(row_base_name(first_word), "."));
    bool has_ranks = false;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        has_ranks |= profile->threads[i].rank != NO_RANK;
    return run->job == NULL && (has_ranks || g_strv_contains(launchers, program));
}

static void add_parallel(json_t *overview, const struct profile *profile)
{
    g_autoptr(Workers) workers = workers_find(profile);
    json_auto_t *activities = profile->event_count > 0 ? activities_build(profile) : NULL;
    json_t *notes = json_array();
    if (workers != NULL || activities_are_parallel(activities))
        json_object_set(overview, "activities", activities);
    if (workers != NULL) {
        row_set(overview, "efficiency", efficiency_build(profile, workers));
        cores_add_notes(profile, workers, notes);
    }
    if (starts_job(profile))
        json_array_append_new(
            notes,
            json_string("only ranks that were started on this node are sampled; for all, put "
                        "prof-sample after the launcher: mpirun -n 4 prof-sample ./app"));
    row_set(overview, "notes", notes);
}

json_t *overview_build(const struct profile *profile)
{
    g_autoptr(GPtrArray) runs = runs_by_rank(profile);
    const struct profile_run *first = runs->pdata[0];
    json_t *overview = json_pack("{ss ss ss? sb}", "command", first->command, "host", first->host,
                                 "job", first->job, "complete", profile->is_complete);
    row_set(overview, "overhead_percent", row_number(profile->overhead_percent));
    json_t *parts = json_object();
    for (size_t part = 0; part < OVERHEAD_PART_COUNT; part++)
        row_set_number(parts, OVERHEAD_NAMES[part].key, profile->overhead.ns[part] / 1e9);
    row_set(overview, "overhead_seconds", parts);
    row_set(overview, "throttle_percent", row_number(profile->throttle_percent));
    add_runs(overview, profile, runs);
    add_thread_counts(overview, profile);
    add_events(overview, profile);
    add_parallel(overview, profile);
    json_t *warnings = json_array();
    for (uint32_t i = 0; i < profile->warnings->len; i++)
        json_array_append_new(warnings, json_string(profile->warnings->pdata[i]));
    row_set(overview, "warnings", warnings);
    return overview;
}
