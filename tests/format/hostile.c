#include "tests/format/hostile.h"

#include <sys/mman.h>
#include <unistd.h>

#include "format/container.h"
#include "format/merge.h"
#include "report/fold/fold.h"
#include "report/summary/summary.h"
#include "report/tables/report.h"
#include "symbols/naming.h"

static void put_changed(struct container_writer *out, uint32_t type, struct cursor *payload,
                        GRand *random, mutator *mutate)
{
    enum {
        MOST_COLUMNS = 8,
        GROWTH = 64
    };
    struct buffer columns[MOST_COLUMNS] = {0};
    size_t count = 0;
    for (; count < MOST_COLUMNS && cursor_left(payload) > 0; count++) {
        const struct cursor column = cursor_get_column(payload);
        buffer_put_bytes(&columns[count], column.at, cursor_left(&column));
    }
    struct buffer *chosen = &columns[g_rand_int(random) % MAX(count, 1)];
    if (g_rand_int(random) % 16 == 0)
        type = g_rand_int(random) % (CHUNK_END + 1);
    else if (buffer_reserve(chosen, GROWTH))
        chosen->size = mutate(chosen->data, chosen->size, chosen->size + GROWTH);
    container_put_chunk(out, type, columns, count);
    for (size_t i = 0; i < MOST_COLUMNS; i++)
        buffer_free(&columns[i]);
}

GBytes *hostile_damage(const uint8_t *data, size_t size, uint32_t seed, mutator *mutate)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    struct container_reader in;
    container_open(&in, data, size);
    for (struct chunk chunk; container_next(&in, &chunk) == CONTAINER_OK;)
        g_array_append_val(chunks, chunk);
    if (chunks->len == 0)
        return NULL;

    struct container_writer out = {.fd = -1, .level = 1};
    container_put_header(&out);
    const uint32_t chosen = g_rand_int(random) % chunks->len, choice = g_rand_int(random) % 16;
    for (uint32_t i = 0; i < chunks->len; i++) {
        const struct chunk *chunk = &g_array_index(chunks, struct chunk, i);
        struct cursor payload;
        if (i == chosen && choice > 1 && container_unpack(&in, chunk, &payload))
            put_changed(&out, chunk->type, &payload, random, mutate);
        else
            for (uint32_t copies = i == chosen ? 2 * (choice & 1) : 1; copies > 0; copies--)
                buffer_put_bytes(&out.pending, chunk->start, chunk->size);
    }
    GBytes *damaged = g_bytes_new(out.pending.data, out.pending.size);
    container_writer_free(&out);
    container_reader_free(&in);
    return damaged;
}

static void check_invariants(const struct profile *profile)
{
    for (uint32_t id = 1; id < profile->node_count; id++) {
        const struct profile_node *node = &profile->nodes[id],
                                  *parent = &profile->nodes[node->parent];
        g_assert(node->parent < id && id < node->end && node->end <= parent->end);
        g_assert(node->depth == parent->depth + 1 && node->depth <= PROFILE_MAX_DEPTH);
        g_assert(g_utf8_validate(profile_node_function(profile, id)->name, -1, NULL));
        if (node->end < parent->end)
            g_assert_cmpstr(profile_node_function(profile, id)->name, <=,
                            profile_node_function(profile, node->end)->name);
    }
    for (uint32_t event = 0; event < profile->event_count; event++) {
        g_autofree struct sums *sums = sums_by_node(profile, event);
        g_assert(sums[0].total.weight == profile->events[event].weight);
    }
    for (uint32_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        g_assert(sample->node < profile->node_count && sample->thread < profile->thread_count);
        g_assert(i == 0 || sample[-1].thread < sample->thread ||
                 sample[-1].time_ns <= sample->time_ns);
    }
}

static bool show(const char *path, const struct profile_request *request, FILE *out)
{
    static const struct report reports[] = {
        {.view = REPORT_USUAL, .options.limit = 3},
        {.view = REPORT_FLAT, .grouping = BY_FILE, .options.limit = 3, .as_json = true},
        {.view = REPORT_FLAT, .grouping = BY_THREAD},
        {.view = REPORT_CALLS, .direction = TO_CALLEES, .options.limit = 10},
        {.view = REPORT_CALLS, .direction = TO_CALLERS, .options.limit = 10},
        {.view = REPORT_BALANCE, .unit_kind = UNIT_THREAD, .options.limit = 3},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = profile_load((const char *[]){path, NULL}, request, &error);
    g_assert((profile == NULL) == (error != NULL));
    if (profile == NULL)
        return false;
    check_invariants(profile);
    for (size_t i = request->with_lines; i < G_N_ELEMENTS(reports); i += 2)
        report_write(&reports[i], profile, out, NULL);
    if (profile->event_count > 0)
        fold_write(profile, 0, out);
    return true;
}

bool hostile_exercise(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("hostile", 0);
    const ssize_t written = write(fd, data, size);
    g_assert(written == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    FILE *out = fopen("/dev/null", "w");
    const bool is_read = show(path, &(struct profile_request){.merge_threads = true}, out);
    if (is_read) {
        const struct profile_request rich = {.filter.only_running = true,
                                             .with_lines = true,
                                             .with_samples = true,
                                             .under_threads = true,
                                             .under_regions = true};
        show(path, &rich, out);
        summary_print_file(path, out, NULL);
    }
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    merge_recordings("/dev/null", (const char *[]){path, NULL},
                     &(struct merge){name_all_modules, .warnings = warnings}, NULL);
    fclose(out);
    close(fd);
    return is_read;
}
