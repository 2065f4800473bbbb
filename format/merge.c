/*
 * The inputs are read in parallel. A worker reads one file into the shared catalog, maps its stacks
 * into the shared tree, sums each run's samples and compresses the sums in memory. Only then does
 * it take the output's lock, to write any new table rows and then its runs. So a chunk always
 * follows those that it refers to, and a corrupt input adds no run. Names are written once, at the
 * end.
 */

#include "format/merge.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/parallel.h"
#include "format/directory.h"
#include "format/encoder.h"
#include "format/reader.h"
#include "format/recording_file.h"
#include "format/rows.h"

enum {
    COMPRESSION_LEVEL = 1,
    FETCH_AHEAD = 16,
    MOST_LISTED = 10, /* Warnings of incomplete files: an aborted job would give one per rank. */
};

struct merger {
    struct merge *merge;
    GPtrArray *paths;
    struct catalog *catalog;
    GAsyncQueue *spare_tallies;
    GRWLock stacks_lock;
    struct tree stacks;

    GMutex lock; /* Guards the rest. Taken before stacks_lock and the catalog's lock. */
    struct container_writer out;
    struct encoded encoded;
    GHashTable *ranks_seen;
    size_t repeated_ranks;
    size_t incomplete_files;
    size_t done;
    GError *first_failure;
};

/*
 * Returns the merged id of each of a file's stacks, to g_free(). Ranks mostly share their stacks,
 * so a first pass finds most under the read lock, and only the rest need the write lock.
 */
static uint32_t *merge_stacks(struct merger *merger, const GArray *table)
{
    const struct recorded_stack *stacks = (void *)table->data;
    uint32_t *ids = g_new0(uint32_t, table->len);
    bool has_new = false;
    g_rw_lock_reader_lock(&merger->stacks_lock);
    for (uint32_t i = 1; i < table->len; i++) {
        const struct recorded_stack *later = &stacks[MIN(i + FETCH_AHEAD, table->len - 1)];
        tree_prefetch(&merger->stacks, ids[later->parent], later->location);
        if (stacks[i].parent == 0 || ids[stacks[i].parent] != 0)
            ids[i] = tree_find(&merger->stacks, ids[stacks[i].parent], stacks[i].location);
        has_new |= ids[i] == 0;
    }
    g_rw_lock_reader_unlock(&merger->stacks_lock);
    if (has_new) {
        g_rw_lock_writer_lock(&merger->stacks_lock);
        for (uint32_t i = 1; i < table->len; i++)
            if (ids[i] == 0)
                ids[i] = tree_intern(&merger->stacks, ids[stacks[i].parent], stacks[i].location);
        g_rw_lock_writer_unlock(&merger->stacks_lock);
    }
    return ids;
}

/* One run's sums. Workers reuse these, so that the tables need not grow again for each run. */
struct tallies {
    struct pair_map ids;
    GArray *sums; /* struct recorded_sample; only the first ids.count are in use. */
    bool has_overflowed;
    /* Samples are summed only if their fields are equal too. */
    size_t field_count;
    struct pair_map field_ids;
    GArray *fields; /* uint64_t: field_count for each sum. */
};

static struct tallies *take_tallies(GAsyncQueue *spares)
{
    struct tallies *tallies = g_async_queue_try_pop(spares);
    if (tallies == NULL) {
        tallies = g_new0(struct tallies, 1);
        tallies->sums = g_array_new(FALSE, FALSE, sizeof(struct recorded_sample));
        tallies->fields = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    }
    return tallies;
}

static void free_tallies(void *pointer)
{
    struct tallies *tallies = pointer;
    pair_map_clear(&tallies->ids);
    pair_map_clear(&tallies->field_ids);
    g_array_unref(tallies->sums);
    g_array_unref(tallies->fields);
    g_free(tallies);
}

static uint32_t thread_and_event(const struct recording_sample *sample)
{
    return sample->thread * RECORDING_MAX_EVENTS + sample->event;
}

/*
 * A key that is equal for samples with the same stack, region and fields. Fields do not fit in 64
 * bits, so each is interned together with the id of all that came before it.
 */
static uint64_t key_of(struct tallies *tallies, const struct recording_sample *sample)
{
    const uint64_t key = pair_of(sample->region, sample->stack);
    if (tallies->field_count == 0)
        return key;
    struct pair_map *ids = &tallies->field_ids;
    uint32_t id = pair_map_intern(ids, key, 0, (uint32_t)ids->count + 1);
    for (size_t i = 0; i < tallies->field_count; i++)
        id = pair_map_intern(ids, sample->fields[i], id, (uint32_t)ids->count + 1);
    return id;
}

static void add_samples(const struct recorded_sample *samples, size_t count, void *context)
{
    struct tallies *tallies = context;
    struct recorded_sample *sums =
        (void *)g_array_set_size(tallies->sums, (guint)(tallies->ids.count + count))->data;
    for (const struct recorded_sample *next = samples; next < samples + count; next++)
        pair_map_prefetch(&tallies->ids, pair_of(next->sample.region, next->sample.stack),
                          thread_and_event(&next->sample));
    for (size_t i = 0; i < count; i++) {
        const struct recording_sample *sample = &samples[i].sample;
        const uint32_t next = (uint32_t)tallies->ids.count + 1;
        const uint32_t id =
            pair_map_intern(&tallies->ids, key_of(tallies, sample), thread_and_event(sample), next);
        struct recorded_sample *sum = &sums[id - 1];
        if (id == next) {
            *sum = samples[i];
            if (tallies->field_count > 0)
                g_array_append_vals(tallies->fields, sample->fields, (guint)tallies->field_count);
        } else {
            tallies->has_overflowed |=
                __builtin_add_overflow(sum->sample.weight, sample->weight, &sum->sample.weight);
            sum->count += samples[i].count;
        }
    }
}

static void put_description(struct container_writer *out, const struct recorded_run *run)
{
    encode_run(out, &run->run, RUN_IS_UNTIMED | (run->is_complete ? 0U : RUN_WAS_INCOMPLETE));
    struct buffer rows = {0};
    for (uint32_t i = 0; i < run->threads->len; i++) {
        row_put_thread(&rows, i, &g_array_index(run->threads, struct recording_thread, i));
        encode_rows_if_full(out, CHUNK_THREADS, &rows);
    }
    encode_rows(out, CHUNK_THREADS, &rows);
    for (uint32_t i = 0; i < run->region_times->len; i++) {
        row_put_region_times(&rows,
                             &g_array_index(run->region_times, struct recording_region_times, i));
        encode_rows_if_full(out, CHUNK_REGION_TIMES, &rows);
    }
    encode_rows(out, CHUNK_REGION_TIMES, &rows);
    for (uint32_t i = 0; i < run->metadata->len; i += 2) {
        row_put_metadata(&rows, run->metadata->pdata[i], run->metadata->pdata[i + 1]);
        encode_rows_if_full(out, CHUNK_METADATA, &rows);
    }
    encode_rows(out, CHUNK_METADATA, &rows);
    row_put_totals(&rows, &run->totals, run->run.event_count);
    encode_rows(out, CHUNK_TOTALS, &rows);
}

static bool put_run(struct container_writer *out, struct recording *recording,
                    const struct recorded_run *run, const uint32_t *stack_ids,
                    struct tallies *tallies, GError **error)
{
    pair_map_empty(&tallies->ids);
    pair_map_empty(&tallies->field_ids);
    g_array_set_size(tallies->fields, 0);
    tallies->field_count = run->run.field_count;
    tallies->has_overflowed = false;
    const struct recording_visitor visitor = {.samples = add_samples, .context = tallies};
    if (!recording_visit(recording, run, &visitor, error))
        return false;
    if (tallies->has_overflowed)
        return fail(error, "%s is corrupt: its weights are beyond all reason", recording->path);

    put_description(out, run);
    struct sample_encoder encoder = {.field_count = tallies->field_count};
    for (uint32_t i = 0; i < tallies->ids.count; i++) {
        struct recorded_sample *sum = &g_array_index(tallies->sums, struct recorded_sample, i);
        sum->sample.stack = stack_ids[sum->sample.stack];
        if (tallies->field_count > 0)
            sum->sample.fields =
                &g_array_index(tallies->fields, uint64_t, i * tallies->field_count);
        sample_encoder_add_tally(&encoder, &sum->sample, sum->count);
        if (encoder.history.rows == SAMPLES_PER_CHUNK || i + 1 == tallies->ids.count)
            encode_samples(out, &encoder, CHUNK_TALLIES);
    }
    sample_encoder_free(&encoder);
    return true;
}

static void put_tables(struct merger *merger)
{
    g_rw_lock_reader_lock(&merger->stacks_lock);
    g_mutex_lock(&merger->catalog->lock);
    encode_catalog(&merger->out, merger->catalog, &merger->encoded);
    g_mutex_unlock(&merger->catalog->lock);
    encode_stacks(&merger->out, &merger->stacks, &merger->encoded);
    g_rw_lock_reader_unlock(&merger->stacks_lock);
}

/* Writes the runs that `packed` holds. Run i ends at ends[i]. */
static void write_runs(struct merger *merger, const struct recording *recording,
                       const struct container_writer *packed, const size_t *ends)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&merger->lock);
    if (merger->out.failure == 0)
        merger->out.failure = packed->failure;
    put_tables(merger);
    bool is_complete = true;
    for (uint32_t i = 0; i < recording->runs->len; i++) {
        const struct recorded_run *run = recording->runs->pdata[i];
        char *key = recording_rank_key(&run->run);
        if (key != NULL && !g_hash_table_add(merger->ranks_seen, key)) {
            merger->repeated_ranks++;
            continue;
        }
        const size_t start = i > 0 ? ends[i - 1] : 0;
        buffer_put_bytes(&merger->out.pending, packed->pending.data + start, ends[i] - start);
        merger->merge->runs++;
        is_complete &= run->is_complete;
    }
    container_flush(&merger->out);
    if (!is_complete && merger->incomplete_files++ < MOST_LISTED)
        g_ptr_array_add(
            merger->merge->warnings,
            g_strdup_printf("%s is incomplete; what it holds is merged", recording->path));
}

static bool merge_file(struct merger *merger, const char *path, GError **error)
{
    g_autoptr(Recording) recording = recording_open(path, merger->catalog, error);
    if (recording == NULL)
        return false;
    g_autofree uint32_t *stack_ids = merge_stacks(merger, recording->stacks);
    g_autofree size_t *ends = g_new0(size_t, recording->runs->len + 1);
    struct container_writer packed = {.fd = -1, .level = COMPRESSION_LEVEL};
    struct tallies *tallies = take_tallies(merger->spare_tallies);
    bool is_valid = true;
    for (uint32_t i = 0; is_valid && i < recording->runs->len; i++) {
        is_valid =
            put_run(&packed, recording, recording->runs->pdata[i], stack_ids, tallies, error);
        ends[i] = packed.pending.size;
    }
    g_async_queue_push(merger->spare_tallies, tallies);
    if (is_valid)
        write_runs(merger, recording, &packed, ends);
    container_writer_free(&packed);
    return is_valid;
}

static void merge_input(size_t index, void *context)
{
    struct merger *merger = context;
    g_autoptr(GError) failure = NULL;
    merge_file(merger, merger->paths->pdata[index], &failure);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&merger->lock);
    if (failure != NULL) {
        g_ptr_array_add(merger->merge->warnings,
                        g_strdup_printf("left out: %.*s", (int)strcspn(failure->message, "\n"),
                                        failure->message));
        if (merger->first_failure == NULL)
            merger->first_failure = g_steal_pointer(&failure);
    }
    if (merger->merge->progress != NULL)
        merger->merge->progress(++merger->done, merger->paths->len);
}

/* Opens the output. An input that it displaces is read from its new name. */
static bool open_output(struct recording_file *output, const char *path, GPtrArray *inputs,
                        GError **error)
{
    struct stat earlier, input;
    const bool exists = stat(path, &earlier) == 0;
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    for (uint32_t i = 0; exists && i < inputs->len; i++) {
        if (strcmp(inputs->pdata[i], old) == 0)
            return fail(error,
                        "%s would be replaced by the present %s\nChoose another name with -o FILE.",
                        old, path);
        if (stat(inputs->pdata[i], &input) == 0 && input.st_dev == earlier.st_dev &&
            input.st_ino == earlier.st_ino) {
            g_free(inputs->pdata[i]);
            inputs->pdata[i] = g_strdup(old);
        }
    }
    return recording_file_open(output, path, error);
}

static void finish(struct merger *merger)
{
    GPtrArray *warnings = merger->merge->warnings;
    if (merger->merge->namer != NULL)
        merger->merge->namer(merger->catalog);
    put_tables(merger);
    merger->out.level = 0;
    encode_names(&merger->out, merger->catalog, NULL, &merger->encoded);
    container_put_chunk(&merger->out, CHUNK_END, NULL, 0);
    container_flush(&merger->out);
    for (uint32_t i = 0; i < merger->catalog->problems->len; i++)
        g_ptr_array_add(warnings, g_strdup(merger->catalog->problems->pdata[i]));
    if (merger->incomplete_files > MOST_LISTED)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("%zu files are incomplete in all; `prof-sample report` lists the ranks",
                            merger->incomplete_files));
    if (merger->repeated_ranks > 0)
        g_ptr_array_add(
            warnings, g_strdup_printf("%zu of the ranks came more than once, and are counted once",
                                      merger->repeated_ranks));
}

bool merge_recordings(const char *output_path, const char *const *arguments, struct merge *merge,
                      GError **error)
{
    g_auto(Inputs) inputs = {0};
    struct recording_file output;
    if (!inputs_list(&inputs, arguments, error) ||
        !open_output(&output, output_path, inputs.paths, error))
        return false;
    for (guint i = 0; i < inputs.warnings->len; i++)
        g_ptr_array_add(merge->warnings, g_steal_pointer(&inputs.warnings->pdata[i]));

    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(GHashTable) ranks_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GAsyncQueue) spare_tallies = g_async_queue_new_full(free_tallies);
    struct merger merger = {
        .merge = merge,
        .paths = inputs.paths,
        .catalog = catalog,
        .spare_tallies = spare_tallies,
        .out = {.fd = output.fd, .level = COMPRESSION_LEVEL},
        .ranks_seen = ranks_seen,
    };
    g_rw_lock_init(&merger.stacks_lock);
    g_mutex_init(&merger.lock);
    tree_init(&merger.stacks);
    container_put_header(&merger.out);
    parallel_for(inputs.paths->len, merge_input, &merger);

    bool is_merged = false;
    if (merge->runs > 0) {
        finish(&merger);
        is_merged = recording_file_close(&output, merger.out.failure, error);
    } else {
        recording_file_discard(&output);
        fail(error, "%s",
             merger.first_failure != NULL ? merger.first_failure->message
                                          : "there is no run to merge");
    }
    g_clear_error(&merger.first_failure);
    container_writer_free(&merger.out);
    encoded_clear(&merger.encoded);
    tree_clear(&merger.stacks);
    g_mutex_clear(&merger.lock);
    g_rw_lock_clear(&merger.stacks_lock);
    return is_merged;
}
