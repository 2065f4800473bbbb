/* Makes large recordings out of the stacks of a real one, for recordings.sh to time. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/directory.h"
#include "format/reader.h"
#include "format/writer.h"
#include "symbols/renaming.h"

enum {
    PERIOD_NS = 1000000,
    THREADS = 4,
    SAMPLES_PER_FLUSH = 1000 * THREADS
};

/* The real recording that stacks are taken from. */
struct seed {
    struct catalog *catalog;
    const struct recorded_stack *stacks;
    uint32_t stack_count;
    GArray *sampled; /* The stack of each sample. */
};

/* A recording being written. Its arrays map the seed's ids to the writer's. */
struct copy {
    const struct seed *seed;
    struct writer *writer;
    uint32_t *modules;
    uint32_t *stacks; /* 0 until used. */
    uint64_t samples;
};

static void check(bool is_done, const GError *error)
{
    if (!is_done) {
        fprintf(stderr, "inflate: %s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

static void note_samples(const struct recorded_sample *samples, size_t count, void *sampled)
{
    for (size_t i = 0; i < count; i++)
        g_array_append_val(sampled, samples[i].sample.stack);
}

static struct copy start_copy(const struct seed *seed, const char *path, uint32_t rank,
                              uint32_t rank_count)
{
    const struct recording_event event = {"cpu-time", "perf", "", .is_time = true,
                                          .threshold = PERIOD_NS};
    const struct recording_run run = {.job = rank_count > 0 ? "inflated" : NULL,
                                      .rank = rank,
                                      .rank_count = rank_count,
                                      .events = &event,
                                      .event_count = 1};
    GError *error = NULL;
    struct copy copy = {.seed = seed, .writer = writer_open(path, &run, &error)};
    check(copy.writer != NULL, error);
    copy.stacks = g_new0(uint32_t, seed->stack_count);
    copy.modules = g_new(uint32_t, seed->catalog->modules->len);
    for (uint32_t id = 0; id < seed->catalog->modules->len; id++) {
        const struct catalog_module *module = catalog_module(seed->catalog, id);
        copy.modules[id] = module->kind == MODULE_KIND_FILE
                               ? writer_add_module(copy.writer, &module->file)
                               : MODULE_MARKER;
    }
    for (uint32_t tid = 1; tid <= THREADS; tid++)
        writer_add_thread(copy.writer, &(struct recording_thread){1, tid, "app", "worker"});
    return copy;
}

static uint32_t copy_frame(const struct copy *copy, uint32_t parent, uint32_t stack)
{
    const struct catalog_location *location =
        catalog_location(copy->seed->catalog, copy->seed->stacks[stack].location);
    return writer_intern_frame(copy->writer, parent, copy->modules[location->module],
                               location->address);
}

static uint32_t copy_stack(const struct copy *copy, uint32_t stack)
{
    if (stack != 0 && copy->stacks[stack] == 0)
        copy->stacks[stack] =
            copy_frame(copy, copy_stack(copy, copy->seed->stacks[stack].parent), stack);
    return copy->stacks[stack];
}

static uint32_t pick(const GArray *stacks)
{
    return g_array_index(stacks, uint32_t, g_random_int_range(0, (int32_t)stacks->len));
}

static void add_sample(struct copy *copy, uint32_t stack)
{
    /* Samples come in bursts from one thread, as the launcher drains one ring at a time. */
    enum {
        BURST = 50
    };
    const uint64_t index = copy->samples++, burst = index / BURST;
    const struct recording_sample sample = {
        .time_ns = (burst / THREADS * BURST + index % BURST) * PERIOD_NS + g_random_int() % 8000,
        .weight = PERIOD_NS + PERIOD_NS / 100 + burst % THREADS * 3571,
        .thread = (uint32_t)(burst % THREADS),
        .stack = stack,
    };
    writer_add_sample(copy->writer, &sample);
    if (copy->samples % SAMPLES_PER_FLUSH == 0)
        writer_flush(copy->writer);
}

static void finish_copy(struct copy *copy, catalog_namer *namer)
{
    GError *error = NULL;
    writer_name_locations(copy->writer, namer);
    const bool is_done = writer_finish(copy->writer, &error);
    check(is_done, error);
    g_free(copy->modules);
    g_free(copy->stacks);
}

/*
 * Writes `samples` samples with about `distinct` stacks. A new stack is a real one that calls
 * another's leaf. Old ones recur at random, which is the worst case for caches.
 */
static void write_long_run(const struct seed *seed, const char *path, uint64_t samples,
                           uint64_t distinct)
{
    struct copy copy = start_copy(seed, path, 0, 0);
    g_autoptr(GArray) made = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t highest = 0; copy.samples < samples;) {
        if (made->len * samples > copy.samples * distinct) {
            add_sample(&copy, pick(made));
            continue;
        }
        const uint32_t stack =
            copy_frame(&copy, copy_stack(&copy, pick(seed->sampled)), pick(seed->sampled));
        if (stack > highest)
            g_array_append_val(made, stack);
        highest = MAX(highest, stack);
        add_sample(&copy, stack);
    }
    finish_copy(&copy, name_all_modules);
}

static void write_job(const struct seed *seed, const char *directory, uint64_t samples,
                      uint32_t ranks)
{
    g_mkdir_with_parents(directory, 0777);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        g_autofree char *path = directory_rank_path(directory, rank);
        struct copy copy = start_copy(seed, path, rank, ranks);
        while (copy.samples < samples)
            add_sample(&copy, copy_stack(&copy, pick(seed->sampled)));
        finish_copy(&copy, name_local_modules);
    }
    GError *error = NULL;
    const bool is_done = recording_name_directory(directory, &error);
    check(is_done, error);
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: inflate run SEED FILE SAMPLES STACKS | job SEED DIRECTORY SAMPLES RANKS\n",
              stderr);
        return EXIT_FAILURE;
    }
    GError *error = NULL;
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Recording) recording = recording_open(argv[2], catalog, &error);
    check(recording != NULL, error);
    g_autoptr(GArray) sampled = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const struct recording_visitor visitor = {.samples = note_samples, .context = sampled};
    const bool is_read = recording_visit(recording, recording->runs->pdata[0], &visitor, &error);
    check(is_read, error);

    const struct seed seed = {catalog, (void *)recording->stacks->data, recording->stacks->len,
                              sampled};
    const uint64_t samples = strtoull(argv[4], NULL, 10), count = strtoull(argv[5], NULL, 10);
    g_random_set_seed(1);
    if (strcmp(argv[1], "run") == 0)
        write_long_run(&seed, argv[3], samples, count);
    else
        write_job(&seed, argv[3], samples, (uint32_t)count);
    return EXIT_SUCCESS;
}
