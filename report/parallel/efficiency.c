#include "report/parallel/efficiency.h"

#include "base/pair_map.h"
#include "base/text.h"

enum {
    MOST_REGIONS = 1000,
    FEWEST_REGION_SAMPLES = 20,
};

/* The work of all workers in the run or in one region. */
struct work_spread {
    double sum_ns, most_ns, elapsed_ns;
    uint64_t samples;
    uint32_t region;
};

static void set_figures(json_t *row, const struct work_spread *work, uint32_t worker_count)
{
    const double mean_ns = work->sum_ns / worker_count,
                 elapsed_ns = MAX(work->elapsed_ns, work->most_ns);
    row_set_number(row, "load_balance_percent", 100 * mean_ns / work->most_ns);
    row_set_number(row, "communication_percent", 100 * work->most_ns / elapsed_ns);
    row_set_number(row, "parallel_percent", 100 * mean_ns / elapsed_ns);
    row_set_number(row, "mean_work_seconds", mean_ns / 1e9);
    row_set_number(row, "max_work_seconds", work->most_ns / 1e9);
    row_set_number(row, "elapsed_seconds", elapsed_ns / 1e9);
}

/* A region's elapsed time is the longest that any thread spent in it. */
static struct work_spread *sum_regions(const struct profile *profile, const struct workers *workers)
{
    struct work_spread *regions = g_new0(struct work_spread, profile->region_count);
    g_autoptr(GArray) work_ns = g_array_new(FALSE, TRUE, sizeof(double));
    struct pair_map ids = {0};
    for (const struct profile_tally *tally = profile->tallies;
         tally < profile->tallies + profile->tally_count; tally++) {
        const uint32_t worker = workers->of_thread[tally->thread];
        if (tally->event != 0 || worker == NO_WORKER ||
            !activity_is_work(profile->nodes[tally->node].activity))
            continue;
        const double more_ns = (double)tally->weight * workers->ns_per_weight;
        for (uint32_t region = tally->region; region != 0;
             region = profile->regions[region].parent) {
            const uint32_t id = pair_map_intern(&ids, region, worker, work_ns->len + 1);
            double *own_ns =
                &g_array_index(g_array_set_size(work_ns, (guint)ids.count), double, id - 1);
            *own_ns += more_ns;
            regions[region].sum_ns += more_ns;
            regions[region].most_ns = MAX(regions[region].most_ns, *own_ns);
            regions[region].samples += tally->samples;
            regions[region].region = region;
        }
    }
    pair_map_clear(&ids);
    for (uint32_t i = 0; i < profile->region_time_count; i++) {
        struct work_spread *region = &regions[profile->region_times[i].region];
        region->elapsed_ns = MAX(region->elapsed_ns, (double)profile->region_times[i].inclusive_ns);
    }
    return regions;
}

static int longest_first(const void *left, const void *right)
{
    const struct work_spread *a = left, *b = right;
    return (a->elapsed_ns < b->elapsed_ns) - (a->elapsed_ns > b->elapsed_ns)
               ?: (int)(a->region - b->region);
}

static json_t *describe_regions(const struct profile *profile, const struct workers *workers)
{
    json_t *rows = json_array();
    /* Their times are of the whole run. */
    if (profile->from_ns != 0 || profile->until_ns != UINT64_MAX)
        return rows;
    g_autofree struct work_spread *regions = sum_regions(profile, workers);
    size_t count = 0;
    for (uint32_t region = 1; region < profile->region_count; region++)
        if (regions[region].samples >= FEWEST_REGION_SAMPLES && regions[region].elapsed_ns > 0)
            regions[count++] = regions[region];
    qsort(regions, count, sizeof *regions, longest_first);
    for (size_t i = 0; i < MIN(count, MOST_REGIONS); i++) {
        g_autofree char *path = profile_region_path(profile, regions[i].region);
        json_t *row =
            json_pack("{ss ss}", "name", profile->regions[regions[i].region].name, "path", path);
        set_figures(row, &regions[i], workers->count);
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *efficiency_build(const struct profile *profile, const struct workers *workers)
{
    struct work_spread work = {.elapsed_ns = workers->elapsed_ns};
    double cpu_ns = 0;
    for (uint32_t i = 0; i < workers->count; i++) {
        work.sum_ns += workers->all[i].work_ns;
        work.most_ns = MAX(work.most_ns, workers->all[i].work_ns);
        cpu_ns += workers->all[i].cpu_ns;
    }
    json_t *row = json_object();
    set_figures(row, &work, workers->count);
    row_set_number(row, "off_cpu_percent",
                   MAX(100 - 100 * cpu_ns / workers->count / workers->elapsed_ns, 0));
    row_set_count(row, "threads", workers->count);
    row_set_count(row, "ranks", workers->rank_count);
    row_set(row, "without_mpi_set_up", json_boolean(workers->leaves_out_mpi_set_up));
    row_set(row, "regions", describe_regions(profile, workers));
    return row;
}

char *efficiency_describe(const json_t *efficiency)
{
    const unsigned threads = (unsigned)row_count(efficiency, "threads"),
                   ranks = (unsigned)row_count(efficiency, "ranks");
    g_autofree char *elapsed = text_seconds(row_get(efficiency, "elapsed_seconds"));
    GString *line = g_string_new(NULL);
    g_string_append_printf(line, "%.0f%% = load balance %.0f%% x communication %.0f%%, over %u %s",
                           row_get(efficiency, "parallel_percent"),
                           row_get(efficiency, "load_balance_percent"),
                           row_get(efficiency, "communication_percent"), threads,
                           threads == ranks ? "ranks" : "threads");
    if (ranks > 1 && threads != ranks)
        g_string_append_printf(line, " of %u ranks", ranks);
    g_string_append_printf(line, " and %s%s", elapsed,
                           json_is_true(json_object_get(efficiency, "without_mpi_set_up"))
                               ? " (without MPI_Init and MPI_Finalize)"
                               : "");
    if (row_get(efficiency, "off_cpu_percent") >= 5)
        g_string_append_printf(line, "; off a CPU for %.0f%% of that",
                               row_get(efficiency, "off_cpu_percent"));
    return g_string_free(line, FALSE);
}

struct table *efficiency_region_table(const json_t *efficiency, size_t limit)
{
    static const char *const columns[][2] = {{"efficiency", "parallel_percent"},
                                             {"load balance", "load_balance_percent"},
                                             {"communication", "communication_percent"}};
    const json_t *rows = json_object_get(efficiency, "regions");
    if (json_array_size(rows) == 0)
        return NULL;
    struct table *table = table_new();
    for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
        table_column(table, TABLE_RIGHT, columns[column][0]);
    table_column(table, TABLE_RIGHT, "elapsed");
    table_column(table, TABLE_NAME, "region");
    for (size_t i = 0; i < json_array_size(rows) - row_excess(json_array_size(rows), limit); i++) {
        const json_t *row = json_array_get(rows, i);
        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
            table_cell(table, "%.1f%%", row_get(row, columns[column][1]));
        table_cell_take(table, text_seconds(row_get(row, "elapsed_seconds")));
        table_cell(table, "%s", row_text(row, "path"));
    }
    return table;
}
