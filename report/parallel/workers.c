#include "report/parallel/workers.h"

#include "base/pair_map.h"

enum {
    /* A thread that ran for less than the busiest of its rank divided by this is a helper. */
    HELPER_RATIO = 50,
    /* Outside a job, the main process must have this much of the time. */
    MAIN_PROCESS_PERCENT = 80,
    FEWEST_SAMPLES = 20,
};

/* One thread's weights, over all its names. */
struct thread_sums {
    uint64_t work, running;
    bool runs_openmp;
    uint64_t remainder; /* That which its samples stand for too. */
    struct thread_span span;
    uint32_t unit, group; /* A group is a rank, or the main process. */
};

static void add_tally(struct thread_sums *sums, const struct profile *profile,
                      const struct profile_tally *tally)
{
    const struct profile_function *leaf = profile_node_function(profile, tally->node);
    const enum activity activity = profile->nodes[tally->node].activity;
    if (leaf->kind == FUNCTION_REMAINDER) {
        if (leaf->marker != MARKER_UNPROFILED && leaf->marker != MARKER_PREEMPTED &&
            leaf->marker != MARKER_PROFILER && leaf->marker != MARKER_START_UP)
            sums->remainder += tally->weight;
        return;
    }
    sums->work += activity_is_work(activity) ? tally->weight : 0;
    sums->running += leaf->marker != MARKER_WAITING ? tally->weight : 0;
}

static struct thread_sums *sum_threads(const struct profile *profile, const struct units *threads)
{
    struct thread_sums *sums = g_new0(struct thread_sums, threads->count + 1);
    for (uint32_t i = 0; i < profile->tally_count; i++)
        if (profile->tallies[i].event == 0)
            add_tally(&sums[threads->of_thread[profile->tallies[i].thread]], profile,
                      &profile->tallies[i]);
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread_span more = profile->threads[i].span;
        struct thread_sums *each = &sums[threads->of_thread[i]];
        each->unit = threads->of_thread[i];
        each->runs_openmp |= profile->threads[i].runs_openmp;
        if (more.initialised_ns != 0)
            each->span = more;
        each->span.has_finalised |= more.has_finalised;
        for (size_t word = 0; word < SPAN_WORDS; word++)
            each->span.running[word] |= more.running[word];
        each->span.first_ns = each->span.first_ns ?: more.first_ns;
        each->span.last_ns = MAX(each->span.last_ns, more.last_ns);
    }
    return sums;
}

/* Sets each thread's group, or NO_WORKER. Returns how many ranks there are. */
static uint32_t group_by_rank(const struct profile *profile, const struct units *threads,
                              struct thread_sums *sums)
{
    struct pair_map ranks = {0};
    for (uint32_t i = 0; i < threads->count; i++) {
        /* Several jobs are no more one job than unrelated programs are. */
        const bool is_of_first =
            threads->run[i] == 0 || (profile->runs[0].job != NULL &&
                                     profile->runs[threads->run[i]].job == profile->runs[0].job);
        sums[i].group =
            threads->rank[i] != NO_RANK && is_of_first
                ? pair_map_intern(&ranks, threads->rank[i], 0, (uint32_t)ranks.count + 1) - 1
                : NO_WORKER;
    }
    const uint32_t count = (uint32_t)ranks.count;
    pair_map_clear(&ranks);
    return count;
}

static void group_main_process(const struct profile *profile, const struct units *threads,
                               struct thread_sums *sums)
{
    g_autoptr(Units) processes = units_new(profile, UNIT_PROCESS);
    g_autofree double *running = g_new0(double, processes->count + 1);
    double all = 0, all_sampled = 0;
    uint32_t busiest = 0;
    for (uint32_t i = 0; i < threads->count; i++) {
        const uint32_t process = sums[i].group = processes->of_thread[threads->last_thread[i]];
        running[process] += (double)sums[i].running;
        all_sampled += (double)sums[i].running;
        all += (double)sums[i].running + (double)sums[i].remainder;
        busiest = running[process] > running[busiest] ? process : busiest;
    }
    /* Where most has no sample, the threads were too brief to tell when they ran. */
    const bool is_one_program =
        100 * running[busiest] >= MAIN_PROCESS_PERCENT * all_sampled && 2 * all_sampled >= all;
    for (uint32_t i = 0; i < threads->count; i++)
        sums[i].group = is_one_program && sums[i].group == busiest ? 0 : NO_WORKER;
}

/* Leaves out the helpers, which OpenMP's threads never are. A rank that only slept keeps its first
 * thread. */
static void choose_threads(struct thread_sums *sums, uint32_t count, uint32_t group_count)
{
    g_autofree uint32_t *busiest = g_new0(uint32_t, group_count); /* An index + 1. */
    for (uint32_t i = 0; i < count; i++)
        if (sums[i].group != NO_WORKER &&
            (busiest[sums[i].group] == 0 ||
             sums[i].running > sums[busiest[sums[i].group] - 1].running))
            busiest[sums[i].group] = i + 1;
    for (uint32_t i = 0; i < count; i++)
        if (sums[i].group != NO_WORKER && busiest[sums[i].group] != i + 1 &&
            sums[i].running <=
                (sums[i].runs_openmp ? 0 : sums[busiest[sums[i].group] - 1].running / HELPER_RATIO))
            sums[i].group = NO_WORKER;
}

static int by_group_and_start(const void *left, const void *right)
{
    const struct thread_sums *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->span.first_ns > b->span.first_ns) - (a->span.first_ns < b->span.first_ns);
}

/*
 * Whether the thread ran only after all of a worker's, or while those slept, as in a join. Where
 * two take turns, they still share the parts of the run in which they change over.
 */
static bool fits_beside(const struct thread_span *worker, const struct thread_sums *thread)
{
    int shared = 0, own = 0, others = 0;
    for (size_t word = 0; word < SPAN_WORDS; word++) {
        shared += __builtin_popcountll(worker->running[word] & thread->span.running[word]);
        own += __builtin_popcountll(thread->span.running[word]);
        others += __builtin_popcountll(worker->running[word]);
    }
    return worker->last_ns < thread->span.first_ns ||
           (!thread->runs_openmp && 4 * shared < MIN(own, others));
}

/* Gives each thread, in order of its start, to the first of its group's workers that is free. */
static void assign(struct workers *workers, const struct thread_sums *sums,
                   const struct units *threads, uint32_t *of_unit)
{
    g_autofree struct thread_span *busy = g_new0(struct thread_span, threads->count);
    g_autofree uint64_t *most_running = g_new0(uint64_t, threads->count);
    for (uint32_t i = 0, first_of_group = 0; i < threads->count && sums[i].group != NO_WORKER;
         i++) {
        const struct thread_sums *each = &sums[i];
        if (i > 0 && each->group != sums[i - 1].group)
            first_of_group = workers->count;
        uint32_t id = first_of_group;
        while (id < workers->count && !fits_beside(&busy[id], each))
            id++;
        workers->count = MAX(workers->count, id + 1);
        busy[id].last_ns = MAX(busy[id].last_ns, each->span.last_ns);
        for (size_t word = 0; word < SPAN_WORDS; word++)
            busy[id].running[word] |= each->span.running[word];
        of_unit[each->unit] = id;

        struct worker *worker = &workers->all[id];
        const double scale =
            workers->ns_per_weight * (1 + (double)each->remainder / (double)MAX(each->running, 1));
        worker->work_ns += scale * (double)each->work;
        worker->cpu_ns += scale * (double)each->running;
        if (each->running >= most_running[id]) {
            most_running[id] = each->running;
            worker->thread = threads->last_thread[each->unit];
        }
    }
}

/* From the first rank's leaving MPI_Init to the last one's reaching MPI_Finalize; or 0. */
static uint64_t time_within_mpi(const struct profile *profile, const struct thread_sums *sums,
                                const struct units *threads)
{
    uint64_t from_ns = UINT64_MAX, until_ns = 0, outside_ns = 0;
    bool has_init = false;
    for (uint32_t i = 0; i < threads->count && sums[i].group != NO_WORKER; i++) {
        const struct thread_span *span = &sums[i].span;
        const struct profile_run *run = &profile->runs[threads->run[sums[i].unit]];
        const uint64_t offset_ns = run->offset_ns,
                       end_ns = MIN(run->totals.elapsed_ns, profile->until_ns);
        /* It may have slept, and then passed through MPI_Finalize without a sample. */
        const bool has_slept = span->initialised_ns != 0 && !span->has_finalised &&
                               end_ns > span->last_ns + 2ULL * LONGEST_MPI_GAP_NS;
        has_init |= span->initialised_ns != 0;
        outside_ns = MAX(outside_ns, span->outside_ns);
        if (span->initialised_ns != 0 && span->first_ns != 0)
            from_ns = MIN(from_ns, offset_ns + span->first_ns);
        until_ns = MAX(until_ns, offset_ns + (has_slept ? end_ns : span->last_ns));
    }
    return has_init && from_ns < until_ns ? until_ns - from_ns + outside_ns : 0;
}

static void find_elapsed(struct workers *workers, const struct profile *profile,
                         uint64_t within_mpi_ns)
{
    uint64_t paused_ns = 0;
    for (uint32_t i = 0; i < profile->run_count; i++)
        paused_ns = MAX(paused_ns, profile->runs[i].totals.paused_ns);
    workers->elapsed_ns = (double)MIN(profile->elapsed_ns - MIN(paused_ns, profile->elapsed_ns),
                                      MIN(profile->elapsed_ns, profile->until_ns) -
                                          MIN(profile->elapsed_ns, profile->from_ns));
    workers->leaves_out_mpi_set_up =
        within_mpi_ns != 0 && (double)within_mpi_ns < workers->elapsed_ns;
    if (workers->leaves_out_mpi_set_up)
        workers->elapsed_ns = (double)within_mpi_ns;
    /* A run that is still going has samples past the time that it last noted. */
    for (uint32_t i = 0; i < workers->count; i++)
        workers->elapsed_ns = MAX(workers->elapsed_ns, workers->all[i].work_ns);
}

struct workers *workers_find(const struct profile *profile)
{
    const struct profile_event *event = &profile->events[0];
    if (!profile->has_whole_threads || profile->event_count == 0 ||
        event->samples < FEWEST_SAMPLES || row_ns_per_weight(event) == 0 ||
        profile->runs[0].is_folded)
        return NULL;
    g_autoptr(Units) threads = units_new(profile, UNIT_THREAD);
    g_autofree struct thread_sums *sums = sum_threads(profile, threads);
    g_autoptr(Workers) workers = g_new(struct workers, 1);
    *workers = (struct workers){
        .all = g_new0(struct worker, threads->count + 1),
        .of_thread = g_new(uint32_t, profile->thread_count + 1),
        .rank_count = group_by_rank(profile, threads, sums),
        .ns_per_weight = row_ns_per_weight(event),
    };
    if (workers->rank_count == 0)
        group_main_process(profile, threads, sums);
    choose_threads(sums, threads->count, MAX(workers->rank_count, 1));
    qsort(sums, threads->count, sizeof *sums, by_group_and_start);

    g_autofree uint32_t *of_unit = g_new(uint32_t, threads->count + 1);
    for (uint32_t i = 0; i < threads->count; i++)
        of_unit[i] = NO_WORKER;
    assign(workers, sums, threads, of_unit);
    for (uint32_t i = 0; i < profile->thread_count; i++)
        workers->of_thread[i] = of_unit[threads->of_thread[i]];
    find_elapsed(workers, profile, time_within_mpi(profile, sums, threads));
    bool has_work = false;
    for (uint32_t i = 0; i < workers->count; i++)
        has_work |= workers->all[i].work_ns > 0;
    return workers->count > 1 && has_work ? g_steal_pointer(&workers) : NULL;
}

void workers_free(struct workers *workers)
{
    g_free(workers->all);
    g_free(workers->of_thread);
    g_free(workers);
}
