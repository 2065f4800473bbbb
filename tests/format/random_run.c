#include "tests/format/random_run.h"

#include <inttypes.h>

#include "format/writer.h"
#include "symbols/naming.h"

enum {
    MODULES = 3,
    THREADS = 3,
    MAX_DEPTH = 12
};

GHashTable *stack_weights_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void stack_weights_add(GHashTable *weights, uint32_t rank, uint32_t tid, const char *event,
                              const char *region, const char *stack, uint64_t weight)
{
    char *key = g_strdup_printf("%u %u %s %s %s", rank, tid, event, region, stack);
    weight += GPOINTER_TO_SIZE(g_hash_table_lookup(weights, key));
    g_hash_table_replace(weights, key, GSIZE_TO_POINTER(weight));
}

static uint32_t below(GRand *random, uint32_t limit)
{
    return g_rand_int(random) % limit;
}

/* The modules do not exist, so each address is named after itself. */
static uint32_t random_stack(GRand *random, struct writer *writer, const uint32_t *modules,
                             GString *text)
{
    uint32_t stack = WRITER_ROOT;
    g_string_assign(text, ";app");
    for (uint32_t depth = below(random, MAX_DEPTH); depth > 0; depth--) {
        const uint32_t module = below(random, MODULES);
        const uint64_t address =
            below(random, 8) == 0 ? UINT64_MAX >> below(random, 60) : 1 + below(random, 2);
        stack = writer_intern_frame(writer, stack, modules[module], address);
        g_string_append_printf(text, ";lib%u.so+0x%" PRIx64, module, address);
    }
    if (below(random, 10) == 0) {
        const enum marker marker = below(random, MARKER_COUNT);
        stack = writer_intern_frame(writer, stack, MODULE_MARKER, marker);
        g_string_append_printf(text, ";%s", profile_marker_name(marker));
    }
    return stack;
}

static uint32_t random_region(GRand *random, struct writer *writer, GString *path)
{
    static const char *const names[] = {"solve", "io", "step"};
    uint32_t region = WRITER_ROOT;
    g_string_truncate(path, 0);
    for (uint32_t depth = below(random, 3); depth > 0; depth--) {
        const char *name = names[below(random, G_N_ELEMENTS(names))];
        region = writer_intern_region(writer, region, "region", name);
        g_string_append_printf(path, "%s%s", path->len > 0 ? "/" : "", name);
    }
    return region;
}

void random_run_write(const struct random_run *run, const char *path, GHashTable *weights)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(run->seed);
    const struct recording_event known[] = {
        {"page-faults", "perf", "", .threshold = 1 + below(random, 100)},
        {"wall", "timer", "", .is_time = true, .is_wall = true, .threshold = 1000000},
        {"cpu-time", "perf", "why", .is_time = true, .threshold = 1000 + below(random, 1000000)},
    };
    const uint32_t first_event = below(random, G_N_ELEMENTS(known));
    const struct recording_run header = {
        .argv = (char *[]){"app", "a b", NULL},
        .host = "host",
        .job = run->rank_count > 0 ? "job" : NULL,
        .rank = run->rank,
        .rank_count = run->rank_count,
        .events = known + first_event,
        .event_count = G_N_ELEMENTS(known) - first_event,
    };
    struct writer *writer = writer_open(path, &header, NULL);
    g_assert(writer != NULL);
    uint32_t modules[MODULES];
    for (uint32_t i = 0, shift = below(random, MODULES); i < MODULES; i++) {
        const uint8_t id = (uint8_t)((i + shift) % MODULES);
        g_autofree char *module = g_strdup_printf("/nonexistent/lib%u.so", id);
        modules[id] = writer_add_module(writer, &(struct module_file){module, &id, 1, -1});
    }
    for (uint32_t tid = 0; tid < THREADS; tid++)
        writer_add_thread(writer, &(struct recording_thread){1, tid, "app", "thread"});
    writer_set_metadata(writer, "key", "value");

    g_autoptr(GString) stack = g_string_new(NULL), region = g_string_new(NULL);
    for (uint32_t i = 0; i < run->samples; i++) {
        struct recording_sample sample = {.time_ns = i * (uint64_t)1000000};
        sample.weight = 1 + ((uint64_t)g_rand_int(random) << 8 >> below(random, 40));
        sample.thread = below(random, THREADS);
        sample.event = below(random, (uint32_t)header.event_count);
        sample.stack = random_stack(random, writer, modules, stack);
        sample.region = random_region(random, writer, region);
        writer_add_sample(writer, &sample);
        if (weights != NULL)
            stack_weights_add(weights, run->rank, sample.thread, header.events[sample.event].name,
                              region->str, stack->str, sample.weight);
        if (sample.region != WRITER_ROOT)
            writer_set_region_times(writer,
                                    &(struct recording_region_times){sample.thread, sample.region,
                                                                     i, sample.time_ns, 1, 2});
        if (i == run->samples / 16 || i == run->samples / 8) {
            writer_set_totals(writer, &(struct recording_totals){.elapsed_ns = sample.time_ns,
                                                                 .user_ns = i,
                                                                 .events[0].interrupts = i});
            writer_flush(writer);
        }
    }
    writer_name_locations(writer, name_all_modules);
    const bool is_finished = writer_finish(writer, NULL);
    g_assert(is_finished);
}

GHashTable *stack_weights_of(const struct profile *profile)
{
    GHashTable *weights = stack_weights_new();
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        g_autoptr(GString) stack = g_string_new(NULL);
        for (uint32_t node = tally->node; node != 0; node = profile->nodes[node].parent)
            g_string_prepend_c(g_string_prepend(stack, profile_node_function(profile, node)->name),
                               ';');
        const struct profile_thread *thread = &profile->threads[tally->thread];
        g_autofree char *region = profile_region_path(profile, tally->region);
        stack_weights_add(weights, profile->runs[thread->run].rank, thread->tid,
                          profile->events[tally->event].info.name, region, stack->str,
                          tally->weight);
    }
    return weights;
}

static gboolean differs_in(void *key, void *weight, void *other)
{
    return g_hash_table_lookup(other, key) != weight;
}

bool stack_weights_equal(GHashTable *a, GHashTable *b)
{
    return g_hash_table_size(a) == g_hash_table_size(b) &&
           g_hash_table_find(a, differs_in, b) == NULL;
}
