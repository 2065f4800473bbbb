#include "report/tables/regions.h"

#include <inttypes.h>

#include "base/pair_map.h"
#include "base/text.h"

enum {
    HOTTEST_COUNT = 3,
    MAX_INDENT = 40
};

/* A function's self weight in one region. */
struct function_weight {
    uint32_t region;
    uint32_t function;
    uint64_t weight;
};

struct region_sums {
    struct recording_region_times times; /* Of all threads. */
    uint64_t visited_ns; /* Leaves out a visit that began elsewhere, as before a fork. */
    uint64_t children_ns;
    uint64_t own_weight; /* Of the first event, outside the regions within. */
    struct function_weight hottest[HOTTEST_COUNT];
    bool is_used;
    uint32_t first_child;
    uint32_t next_sibling;
};

struct region_rows {
    const struct profile *profile;
    struct region_sums *all;
    struct sum *sums; /* By region, then by event; with the regions within. */
    /* A row is made only for as long as it is used, since a million of them take gigabytes. */
    void (*use_row)(const json_t *row, void *context);
    void *context;
};

static void add_times(const struct profile *profile, struct region_sums *regions)
{
    for (uint32_t i = 0; i < profile->region_time_count; i++) {
        const struct recording_region_times *more = &profile->region_times[i];
        struct recording_region_times *times = &regions[more->region].times;
        if (more->visits > 0) {
            times->shortest_ns =
                times->visits == 0 ? more->shortest_ns : MIN(times->shortest_ns, more->shortest_ns);
            times->longest_ns = MAX(times->longest_ns, more->longest_ns);
            regions[more->region].visited_ns += more->inclusive_ns;
        }
        times->visits += more->visits;
        times->inclusive_ns += more->inclusive_ns;
        regions[more->region].is_used = true;
        regions[profile->regions[more->region].parent].children_ns += more->inclusive_ns;
    }
}

static void keep_if_hottest(struct region_sums *region, struct function_weight candidate)
{
    region->own_weight += candidate.weight;
    for (size_t i = 0; i < HOTTEST_COUNT; i++) {
        if (candidate.weight > region->hottest[i].weight) {
            const struct function_weight displaced = region->hottest[i];
            region->hottest[i] = candidate;
            candidate = displaced;
        }
    }
}

static void add_samples(struct region_rows *regions)
{
    const struct profile *profile = regions->profile;
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(struct function_weight));
    struct pair_map ids = {0};
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        regions->all[tally->region].is_used = true;
        sum_add(&regions->sums[(size_t)tally->region * profile->event_count + tally->event],
                (struct sum){tally->weight, tally->samples});
        if (tally->event != 0 || tally->region == 0)
            continue;
        const uint32_t frame = profile->nodes[sums_owner(profile, tally->node)].frame;
        const struct function_weight candidate = {tally->region, profile->frames[frame].function,
                                                  0};
        const uint32_t id =
            pair_map_intern(&ids, candidate.region, candidate.function, weights->len + 1) - 1;
        if (id == weights->len)
            g_array_append_val(weights, candidate);
        g_array_index(weights, struct function_weight, id).weight += tally->weight;
    }
    pair_map_clear(&ids);
    for (uint32_t i = 0; i < weights->len; i++) {
        const struct function_weight candidate = g_array_index(weights, struct function_weight, i);
        keep_if_hottest(&regions->all[candidate.region], candidate);
    }
}

static json_t *describe_events(const struct region_rows *regions, uint32_t id)
{
    const struct profile *profile = regions->profile;
    json_t *events = json_array();
    for (uint32_t i = 0; i < profile->event_count; i++) {
        const struct profile_event *event = &profile->events[i];
        const struct sum sum = regions->sums[(size_t)id * profile->event_count + i];
        json_t *row = json_pack("{ss}", "name", event->info.name);
        row_set_count(row, "samples", sum.samples);
        row_set(row, "total", row_weight(event, (double)sum.weight));
        row_set(row, "total_percent", json_real(sums_percent(sum.weight, event->weight)));
        json_array_append_new(events, row);
    }
    return events;
}

static json_t *describe(const struct region_rows *regions, uint32_t id, uint32_t depth)
{
    const struct profile *profile = regions->profile;
    const struct region_sums *region = &regions->all[id];
    const struct recording_region_times *times = &region->times;
    g_autofree char *path = profile_region_path(profile, id);
    json_t *row = json_pack("{ss ss ss}", "name", profile->regions[id].name, "path", path, "kind",
                            profile->regions[id].kind);
    row_set_count(row, "depth", depth);
    row_set_count(row, "visits", times->visits);
    row_set_seconds(row, "inclusive_seconds", times->inclusive_ns);
    row_set_seconds(row, "exclusive_seconds",
                    times->inclusive_ns - MIN(region->children_ns, times->inclusive_ns));
    row_set_seconds(row, "min_seconds", times->shortest_ns);
    row_set_seconds(row, "mean_seconds",
                    MIN(region->visited_ns / MAX(times->visits, 1), times->longest_ns));
    row_set_seconds(row, "max_seconds", times->longest_ns);
    row_set_count(row, "samples", regions->sums[(size_t)id * profile->event_count].samples);
    row_set(row, "events", describe_events(regions, id));

    json_t *hottest = json_array();
    for (size_t i = 0; i < HOTTEST_COUNT && region->hottest[i].weight > 0; i++)
        json_array_append_new(
            hottest,
            json_pack("{ss sf}", "name", profile->functions[region->hottest[i].function].name,
                      "percent", sums_percent(region->hottest[i].weight, region->own_weight)));
    row_set(row, "hottest", hottest);
    return row;
}

static void add_rows(const struct region_rows *regions, uint32_t parent, uint32_t depth)
{
    for (uint32_t id = regions->all[parent].first_child; id != 0;
         id = regions->all[id].next_sibling) {
        if (regions->all[id].is_used) {
            json_auto_t *row = describe(regions, id, depth);
            regions->use_row(row, regions->context);
        }
        add_rows(regions, id, depth + regions->all[id].is_used);
    }
}

/* A parent lasts at least as long as its child, and comes first in a tie, so it is kept too. */
static int longest_first(const void *left, const void *right, void *context)
{
    const struct region_sums *all = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (all[a].times.inclusive_ns != all[b].times.inclusive_ns)
        return all[a].times.inclusive_ns > all[b].times.inclusive_ns ? -1 : 1;
    return (a > b) - (a < b);
}

/* Marks as unused all but the `limit` longest regions, and returns how many it marked. */
static size_t keep_longest(struct region_sums *all, uint32_t region_count, size_t limit)
{
    g_autofree uint32_t *used = g_new(uint32_t, region_count);
    size_t count = 0;
    for (uint32_t id = 1; id < region_count; id++)
        if (all[id].is_used)
            used[count++] = id;
    if (limit == 0 || count <= limit)
        return 0;
    qsort_r(used, count, sizeof *used, longest_first, all);
    for (size_t i = limit; i < count; i++)
        all[used[i]].is_used = false;
    return count - limit;
}

/* Returns how many rows are past the limit. */
static size_t for_each_row(const struct profile *profile, size_t limit,
                           void (*use_row)(const json_t *row, void *context), void *context)
{
    if (profile->region_count == 1)
        return 0;
    const size_t event_count = profile->event_count;
    g_autofree struct region_sums *all = g_new0(struct region_sums, profile->region_count);
    g_autofree struct sum *sums = g_new0(struct sum, profile->region_count * event_count + 1);
    struct region_rows regions = {profile, all, sums, use_row, context};
    add_times(profile, all);
    add_samples(&regions);
    for (uint32_t id = profile->region_count - 1; id > 0; id--) {
        const uint32_t parent = profile->regions[id].parent;
        all[id].next_sibling = all[parent].first_child;
        all[parent].first_child = id;
        for (size_t event = 0; event < event_count; event++)
            sum_add(&sums[parent * event_count + event], sums[id * event_count + event]);
    }
    const size_t left_out = keep_longest(all, profile->region_count, limit);
    add_rows(&regions, 0, 0);
    return left_out;
}

struct json_array_printer {
    FILE *out;
    const char *separator;
};

static void print_json_row(const json_t *row, void *context)
{
    struct json_array_printer *printer = context;
    fprintf(printer->out, "%s\n    ", printer->separator);
    print_json_inline(row, printer->out);
    printer->separator = ",";
}

void regions_print_json(const struct profile *profile, size_t limit, FILE *out)
{
    struct json_array_printer printer = {out, ""};
    fputc('[', out);
    for_each_row(profile, limit, print_json_row, &printer);
    fputs(*printer.separator != '\0' ? "\n  ]" : "]", out);
}

static char *list_hottest(const json_t *hottest)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(hottest); i++) {
        const json_t *function = json_array_get(hottest, i);
        if (i == 0 || row_get(function, "percent") >= 10)
            g_string_append_printf(text, "%s%s %.0f%%", i > 0 ? ", " : "",
                                   row_text(function, "name"), row_get(function, "percent"));
    }
    return g_string_free(text, FALSE);
}

static const struct {
    const char *heading;
    const char *key;
    bool is_optional;
} time_columns[] = {{"incl", "inclusive_seconds", false},
                    {"excl", "exclusive_seconds", false},
                    {"min", "min_seconds", true},
                    {"mean", "mean_seconds", false},
                    {"max", "max_seconds", true}};

static void add_cells(const json_t *row, void *table)
{
    table_cell(table, "%*s%s", (int)MIN(2 * row_count(row, "depth"), MAX_INDENT), "",
               row_text(row, "name"));
    table_cell(table, "%" PRIu64, row_count(row, "visits"));
    for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++)
        table_cell_take(table, text_seconds(row_get(row, time_columns[i].key)));
    const json_t *events = json_object_get(row, "events");
    for (size_t i = 0; i < json_array_size(events); i++)
        table_cell(table, "%" PRIu64, row_count(json_array_get(events, i), "samples"));
    table_cell_take(table, list_hottest(json_object_get(row, "hottest")));
}

struct table *regions_table(const struct profile *profile, size_t limit, size_t *left_out)
{
    g_autoptr(Table) table = table_new();
    table_column(table, TABLE_NAME, "region");
    table_column(table, TABLE_RIGHT, "visits");
    for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++) {
        table_column(table, TABLE_RIGHT, time_columns[i].heading);
        if (time_columns[i].is_optional)
            table_make_optional(table);
    }
    for (uint32_t i = 0; i < profile->event_count; i++)
        table_column(table, TABLE_RIGHT,
                     profile->event_count == 1 ? "samples" : profile->events[i].info.name);
    table_column(table, TABLE_LIST, profile->event_count > 0 ? "hottest" : "");
    *left_out = for_each_row(profile, limit, add_cells, table);
    return table_has_rows(table) ? g_steal_pointer(&table) : NULL;
}
