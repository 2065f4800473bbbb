/* Adds the runs of a recording to a profile. */

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "report/profile/spans.h"
#include "report/profile/stack_import.h"

/* The next run reuses the map of tallies, unless it is so large as to raise the peak of memory. */
enum {
    MOST_KEPT_SLOTS = 1 << 19
};

/* Each rank of a job may tell of its own modules without names. */
enum {
    MOST_PROBLEMS = 2 * CATALOG_MAX_PROBLEM_LINES
};

struct thread_indexes {
    int64_t own; /* Its index in the profile, or NOT_SELECTED. */
    /*
     * The index that its tallies carry: when threads are merged, that of its program's first
     * thread.
     */
    uint32_t in_tally;
};

struct recording_import {
    struct builder *builder;
    struct recording *recording;
    struct stack_import *stack_import;
    uint32_t *stack_tallies;   /* By the file's stack: the run's first tally of it + 1, or 0. */
    struct span_reader *spans; /* NULL if threads are merged. */

    /* For the present run. */
    const struct recorded_run *run;
    struct thread_indexes *threads;
    int events[RECORDING_MAX_EVENTS];
    uint64_t weights[RECORDING_MAX_EVENTS];
    bool has_overflowed;
    uint32_t first_thread;
    GHashTable *placement; /* The metadata under RANK_KEY_PREFIX and CPUS_KEY_PREFIX. */
};

static bool region_is_named(const struct catalog *catalog, uint32_t region, const char *list)
{
    enum {
        MAX_PATH_PARTS = 16
    };
    g_autoptr(GString) path = g_string_new(NULL);
    for (int parts = 0; region != 0 && parts < MAX_PATH_PARTS; parts++) {
        g_string_prepend(path, catalog_string(catalog, catalog_region(catalog, region)->name));
        if (filter_find(list, path->str, NULL) >= 0)
            return true;
        if (strchr(list, '/') == NULL)
            break;
        g_string_prepend_c(path, '/');
        region = catalog_region(catalog, region)->parent;
    }
    return false;
}

static void select_new_regions(struct builder *builder)
{
    const char *list = builder->request->filter.regions;
    GArray *selected = builder->region_selected;
    for (uint32_t id = selected->len; id < builder->catalog->regions->len; id++) {
        const uint32_t parent = catalog_region(builder->catalog, id)->parent;
        const bool is_selected =
            list == NULL || (id > 0 && (g_array_index(selected, bool, parent) ||
                                        region_is_named(builder->catalog, id, list)));
        g_array_append_val(selected, is_selected);
    }
}

static char *quote_command(char *const *argv)
{
    GString *command = g_string_new(NULL);
    for (; *argv != NULL; argv++) {
        g_autofree char *word = text_shell_word(*argv);
        g_string_append_printf(command, "%s%s", command->len > 0 ? " " : "", word);
    }
    return g_string_free(command, FALSE);
}

static void add_problems(struct catalog *catalog, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", CATALOG_MAX_PROBLEM_LINES + 1);
    for (char **line = lines; *line != NULL; line++)
        if (**line != '\0' && catalog->problems->len < MOST_PROBLEMS)
            catalog_add_problem(catalog, *line);
}

static void add_run(struct recording_import *import)
{
    struct builder *builder = import->builder;
    const struct recorded_run *from = import->run;
    g_autofree char *command = quote_command(from->run.argv);
    const char **metadata = g_new0(const char *, from->metadata->len + 1);
    for (uint32_t i = 0, kept = 0; i < from->metadata->len; i += 2) {
        const char *key = from->metadata->pdata[i], *value = from->metadata->pdata[i + 1];
        if (strcmp(key, UNNAMED_KEY) == 0) {
            add_problems(builder->catalog, value);
        } else if (g_str_has_prefix(key, RANK_KEY_PREFIX) ||
                   g_str_has_prefix(key, CPUS_KEY_PREFIX)) {
            g_hash_table_insert(import->placement, (char *)key, (char *)value);
        } else {
            metadata[kept++] = builder_text(builder, key);
            metadata[kept++] = builder_text(builder, value);
        }
    }
    struct profile_run run = {
        .path = builder_text(builder, import->recording->path),
        .command = builder_text(builder, command),
        .host = builder_text(builder, from->run.host),
        .job = from->run.job != NULL ? builder_text(builder, from->run.job) : NULL,
        .rank = from->run.rank,
        .rank_count = from->run.rank_count,
        .start_unix_ns = from->run.start_unix_ns,
        .is_complete = from->is_complete,
        .has_times = !from->is_untimed,
        .metadata = metadata,
        .totals = from->totals,
    };
    for (size_t i = 0; i < from->run.event_count; i++) {
        import->events[i] = builder_add_event(builder, &from->events[i]);
        if (import->events[i] != NOT_SELECTED)
            run.events |= (uint64_t)1 << import->events[i];
    }
    g_array_append_val(builder->runs, run);
}

static bool thread_is_selected(const struct profile_filter *filter,
                               const struct recording_thread *thread, uint32_t rank)
{
    return (filter->threads == NULL ||
            filter_find(filter->threads, thread->name, &thread->tid) >= 0) &&
           (filter->processes == NULL ||
            filter_find(filter->processes, thread->program, &thread->pid) >= 0) &&
           (filter->ranks == NULL || filter_has_rank(filter->ranks, rank));
}

static const char *find_placement(const struct recording_import *import, const char *prefix,
                                  uint32_t id)
{
    char key[64];
    if (g_hash_table_size(import->placement) == 0)
        return NULL;
    g_snprintf(key, sizeof key, "%s%u", prefix, id);
    return g_hash_table_lookup(import->placement, key);
}

static uint32_t rank_of(const struct recording_import *import, uint32_t pid)
{
    const char *text = find_placement(import, RANK_KEY_PREFIX, pid);
    return import->run->run.job != NULL ? import->run->run.rank
           : text != NULL               ? (uint32_t)g_ascii_strtoull(text, NULL, 10)
                                        : NO_RANK;
}

static bool has_own_ranks(const struct recorded_run *run)
{
    for (uint32_t i = 0; i < run->metadata->len; i += 2)
        if (g_str_has_prefix(run->metadata->pdata[i], RANK_KEY_PREFIX))
            return true;
    return false;
}

static void add_threads(struct recording_import *import)
{
    struct builder *builder = import->builder;
    const struct profile_request *request = builder->request;
    const bool merges = request->merge_threads && !request->under_threads;
    const bool has_ranks = has_own_ranks(import->run);
    struct pair_map first_of_program = {0};
    import->first_thread = builder->threads->len;
    for (uint32_t i = 0; i < import->run->threads->len; i++) {
        const struct recording_thread *from =
            &g_array_index(import->run->threads, struct recording_thread, i);
        import->threads[i].own = NOT_SELECTED;
        const uint32_t rank = rank_of(import, from->pid);
        if (!thread_is_selected(&request->filter, from, has_ranks ? rank : import->run->run.rank) ||
            (has_ranks && rank == NO_RANK && request->filter.ranks != NULL))
            continue;
        const char *cpus = find_placement(import, CPUS_KEY_PREFIX, from->tid);
        const struct profile_thread thread = {
            .run = builder->runs->len - 1,
            .pid = from->pid,
            .tid = from->tid,
            .rank = rank,
            .cpus = cpus != NULL ? builder_text(builder, cpus) : NULL,
            .program = builder_text(builder, from->program),
            .name = builder_text(builder, from->name),
        };
        const uint32_t id = builder->threads->len;
        g_array_append_val(builder->threads, thread);
        import->threads[i].own = id;
        import->threads[i].in_tally =
            merges ? pair_map_intern(&first_of_program, (uintptr_t)thread.program, rank, id + 1) - 1
                   : id;
    }
    pair_map_clear(&first_of_program);
}

/* A thread has one set of times whatever its names, so any one of them selects it. */
static void add_region_times(struct recording_import *import)
{
    const GArray *rows = import->run->region_times;
    const struct recording_thread *threads = (const void *)import->run->threads->data;
    struct pair_map selected = {0};
    for (uint32_t i = 0; rows->len > 0 && i < import->run->threads->len; i++)
        if (import->threads[i].own != NOT_SELECTED)
            pair_map_intern(&selected, (uintptr_t)threads[i].program, threads[i].tid,
                            (uint32_t)import->threads[i].own + 1);
    for (uint32_t i = 0; i < rows->len; i++) {
        struct recording_region_times times = g_array_index(rows, struct recording_region_times, i);
        const struct recording_thread *from = &threads[times.thread];
        int64_t thread = import->threads[times.thread].own;
        if (thread == NOT_SELECTED)
            thread = (int64_t)pair_map_find(&selected, (uintptr_t)from->program, from->tid) - 1;
        times.thread = (uint32_t)thread;
        if (thread != NOT_SELECTED && times.region != 0 &&
            g_array_index(import->builder->region_selected, bool, times.region))
            g_array_append_val(import->builder->region_times, times);
    }
    pair_map_clear(&selected);
}

static size_t select_samples(struct recording_import *import, const struct recorded_sample *samples,
                             size_t count, const struct recorded_sample **selected)
{
    const struct builder *builder = import->builder;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct recording_sample *sample = &samples[i].sample;
        uint64_t *weight = &import->weights[sample->event];
        import->has_overflowed |= __builtin_add_overflow(*weight, sample->weight, weight);
        if (import->threads[sample->thread].own == NOT_SELECTED ||
            import->events[sample->event] == NOT_SELECTED || sample->time_ns < builder->from_ns ||
            sample->time_ns >= builder->until_ns ||
            !g_array_index(builder->region_selected, bool, sample->region))
            continue;
        selected[kept++] = &samples[i];
        __builtin_prefetch(&import->stack_tallies[sample->stack]);
    }
    return kept;
}

/* A sample's tally with zero sums. Until stack_import_run(), `node` is the file's stack. */
static struct profile_tally empty_tally(const struct recording_import *import,
                                        const struct recording_sample *sample)
{
    return (struct profile_tally){.node = sample->stack,
                                  .thread = import->threads[sample->thread].in_tally,
                                  .event = (uint32_t)import->events[sample->event],
                                  .region = sample->region};
}

static uint32_t thread_event_key(const struct recording_import *import,
                                 const struct profile_tally *tally)
{
    return (tally->thread - import->first_thread) * BUILDER_MAX_EVENTS + tally->event;
}

PREFETCHER void prefetch_tally(const struct recording_import *import,
                               const struct recording_sample *sample)
{
    const struct builder *builder = import->builder;
    const uint32_t first = import->stack_tallies[sample->stack];
    if (first > 0)
        __builtin_prefetch(&g_array_index(builder->tallies, struct profile_tally, first - 1));
    if (builder->tally_ids.count > 0) {
        const struct profile_tally tally = empty_tally(import, sample);
        pair_map_prefetch(&builder->tally_ids, pair_of(tally.region, tally.node),
                          thread_event_key(import, &tally));
    }
}

/*
 * Returns the index of the sample's tally, which is added at *count if it is new; the array must
 * have room. Most stacks have one tally in a run, which `stack_tallies` finds without hashing. Only
 * their further tallies go into the map.
 */
static uint32_t find_tally(struct recording_import *import, const struct recording_sample *sample,
                           uint32_t *count)
{
    struct profile_tally *tallies = (void *)import->builder->tallies->data;
    const struct profile_tally wanted = empty_tally(import, sample);
    uint32_t *first = &import->stack_tallies[sample->stack];
    uint32_t id = *first - 1;
    if (*first == 0) {
        id = *count;
        *first = id + 1;
    } else if (tallies[id].thread != wanted.thread || tallies[id].event != wanted.event ||
               tallies[id].region != wanted.region) {
        id = pair_map_intern(&import->builder->tally_ids, pair_of(wanted.region, wanted.node),
                             thread_event_key(import, &wanted), *count + 1) -
             1;
    }
    if (id == *count)
        tallies[(*count)++] = wanted;
    return id;
}

/* Until stack_import_run(), a sample's `node` is its tally. */
static void keep_samples(struct recording_import *import,
                         const struct recorded_sample *const *selected, const uint32_t *tallies,
                         size_t count)
{
    struct builder *builder = import->builder;
    const size_t most =
        builder->request->max_samples > 0 ? builder->request->max_samples : INT32_MAX;
    builder->has_too_many_samples |= builder->samples->len + count > most;
    if (builder->has_too_many_samples)
        return;
    struct profile_sample kept[RECORDING_BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        const struct recording_sample *from = &selected[i]->sample;
        kept[i] = (struct profile_sample){.time_ns = from->time_ns,
                                          .weight = from->weight,
                                          .node = tallies[i],
                                          .thread = (uint32_t)import->threads[from->thread].own,
                                          .event = (uint32_t)import->events[from->event],
                                          .region = from->region};
    }
    g_array_append_vals(builder->samples, kept, (guint)count);
}

/* The tables outgrow the cache, so each pass over the batch prefetches what the next reads. */
static void add_samples(const struct recorded_sample *samples, size_t count, void *context)
{
    struct recording_import *import = context;
    struct builder *builder = import->builder;
    const struct recorded_sample *selected[RECORDING_BATCH_SIZE];
    count = select_samples(import, samples, count, selected);
    for (size_t i = 0; i < count; i++)
        prefetch_tally(import, &selected[i]->sample);
    for (size_t i = 0; import->spans != NULL && !import->run->is_untimed && i < count; i++)
        span_reader_add(import->spans, (uint32_t)import->threads[selected[i]->sample.thread].own,
                        &selected[i]->sample, import->run->totals.elapsed_ns);

    uint32_t ids[RECORDING_BATCH_SIZE], tally_count = builder->tallies->len;
    struct profile_tally *tallies =
        (void *)g_array_set_size(builder->tallies, tally_count + (guint)count)->data;
    for (size_t i = 0; i < count; i++) {
        ids[i] = find_tally(import, &selected[i]->sample, &tally_count);
        __builtin_prefetch(&tallies[ids[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        tallies[ids[i]].weight += selected[i]->sample.weight;
        tallies[ids[i]].samples += selected[i]->count;
    }
    g_array_set_size(builder->tallies, tally_count);
    if (builder->request->with_samples && !import->run->is_untimed)
        keep_samples(import, selected, ids, count);
}

static bool import_run(struct recording_import *import, GError **error)
{
    struct builder *builder = import->builder;
    const char *path = import->recording->path;
    if (import->run->is_untimed && builder->request->filter.time != NULL)
        return fail(error,
                    "%s is merged, so its samples have no times\n"
                    "Use --time on the recordings that it was made from.",
                    path);
    g_autofree struct thread_indexes *threads =
        g_new0(struct thread_indexes, import->run->threads->len + 1);
    import->threads = threads;
    g_hash_table_remove_all(import->placement);
    add_run(import);
    add_threads(import);
    add_region_times(import);

    const uint32_t first_tally = builder->tallies->len, first_sample = builder->samples->len;
    const struct recording_visitor visitor = {.samples = add_samples, .context = import};
    memset(import->weights, 0, sizeof import->weights);
    pair_map_empty(&builder->tally_ids);
    const bool is_read = recording_visit(import->recording, import->run, &visitor, error);
    if (builder->tally_ids.capacity > MOST_KEPT_SLOTS)
        pair_map_clear(&builder->tally_ids);
    for (uint32_t i = first_tally; i < builder->tallies->len; i++)
        import->stack_tallies[g_array_index(builder->tallies, struct profile_tally, i).node] = 0;
    import->threads = NULL;
    if (!is_read)
        return false;
    if (import->has_overflowed ||
        !stack_import_run(import->stack_import, first_tally, first_sample))
        return fail(error, "%s is corrupt: its %s are beyond all reason\nRecord again.", path,
                    import->has_overflowed ? "weights" : "stacks");
    builder_note_totals(builder, import->run, import->events, import->weights);
    return true;
}

/*
 * Whether this rank has not been read yet: a merged file may sit beside the ranks that it was made
 * from. Its key is added to `keys` too, so that it can be forgotten if the file is damaged.
 */
static bool is_new(struct builder *builder, const struct recording_run *run, GPtrArray *keys)
{
    g_autofree char *key = recording_rank_key(run);
    if (key == NULL)
        return true;
    if (g_hash_table_contains(builder->ranks_seen, key)) {
        builder->repeated_ranks++;
        return false;
    }
    g_ptr_array_add(keys, key);
    return g_hash_table_add(builder->ranks_seen, g_steal_pointer(&key));
}

bool builder_add_recording(struct builder *builder, const char *path, GBytes *bytes, GError **error)
{
    g_autoptr(Recording) recording = recording_parse(path, bytes, builder->catalog, error);
    if (recording == NULL)
        return false;
    naming_run(builder->catalog, &builder->naming);
    select_new_regions(builder);

    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(StackImport) stack_import = stack_import_new(builder, recording);
    g_autofree uint32_t *stack_tallies = g_new0(uint32_t, recording->stacks->len);
    g_autoptr(SpanReader) spans =
        builder->request->merge_threads ? NULL : span_reader_new(builder, recording);
    g_autoptr(GHashTable) placement = g_hash_table_new(g_str_hash, g_str_equal);
    struct recording_import import = {builder,       recording, stack_import,
                                      stack_tallies, spans,     .placement = placement};
    const char *ranks = builder->request->filter.ranks;
    for (uint32_t i = 0; i < recording->runs->len; i++) {
        import.run = recording->runs->pdata[i];
        if ((ranks == NULL || filter_has_rank(ranks, import.run->run.rank) ||
             has_own_ranks(import.run)) &&
            is_new(builder, &import.run->run, keys) && !import_run(&import, error)) {
            for (uint32_t k = 0; k < keys->len; k++)
                g_hash_table_remove(builder->ranks_seen, keys->pdata[k]);
            return false;
        }
    }
    if (!recording->is_complete && recording->runs->len > 1)
        builder_warn(builder, "%s is truncated, so it may lack some runs", path);
    return true;
}
