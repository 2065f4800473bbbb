#include "report/parallel/activities.h"

#include <string.h>

/* Rows in the making, each with a struct sums for every event. */
struct named_sums {
    const struct profile *profile;
    GPtrArray *names;
    GArray *sums;
};

static void add_to(struct named_sums *rows, uint32_t row, const struct profile_tally *tally)
{
    g_array_set_size(rows->sums, rows->names->len * rows->profile->event_count);
    struct sums *sums =
        &g_array_index(rows->sums, struct sums, row * rows->profile->event_count + tally->event);
    sum_add(&sums->self, (struct sum){tally->weight, tally->samples});
    sums->total = sums->self;
}

static int heaviest_first(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    return (row_get(a, "self") < row_get(b, "self")) - (row_get(a, "self") > row_get(b, "self"))
               ?: strcmp(row_text(a, "name"), row_text(b, "name"));
}

/* Frees the contents of `rows`. */
static json_t *finish_rows(struct named_sums *rows)
{
    g_autoptr(GPtrArray) made = g_ptr_array_new();
    for (guint i = 0; i < rows->sums->len / rows->profile->event_count; i++) {
        const struct sums *sums =
            &g_array_index(rows->sums, struct sums, i * rows->profile->event_count);
        if (sums->self.weight == 0)
            continue;
        json_t *row = json_pack("{ss}", "name", rows->names->pdata[i]);
        row_add_shares(row, rows->profile, sums);
        g_ptr_array_add(made, row);
    }
    g_ptr_array_sort(made, heaviest_first);
    json_t *array = json_array();
    for (guint i = 0; i < made->len; i++)
        json_array_append_new(array, made->pdata[i]);
    g_ptr_array_unref(rows->names);
    g_array_unref(rows->sums);
    return array;
}

static struct named_sums begin_rows(const struct profile *profile)
{
    return (struct named_sums){profile, g_ptr_array_new_with_free_func(g_free),
                               g_array_new(FALSE, TRUE, sizeof(struct sums))};
}

/* For each node in MPI, the row of the outermost call in its stack; 0 is for those without one. */
static uint32_t *find_calls(const struct profile *profile, GPtrArray *names)
{
    uint32_t *rows = g_new0(uint32_t, profile->node_count);
    g_ptr_array_add(names, g_strdup("[outside any call]"));
    for (uint32_t node = 1; node < profile->node_count; node++) {
        if (profile->nodes[node].activity != ACTIVITY_MPI ||
            (rows[node] = rows[profile->nodes[node].parent]) != 0)
            continue;
        g_autofree char *call = activity_mpi_call(profile_node_function(profile, node)->name);
        if (call != NULL &&
            !g_ptr_array_find_with_equal_func(names, call, g_str_equal, &rows[node])) {
            rows[node] = names->len;
            g_ptr_array_add(names, g_steal_pointer(&call));
        }
    }
    return rows;
}

json_t *activities_build(const struct profile *profile)
{
    struct named_sums activities = begin_rows(profile), calls = begin_rows(profile);
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        g_ptr_array_add(activities.names, g_strdup(activity_name(activity)));
    g_autofree uint32_t *call_rows = find_calls(profile, calls.names);
    for (const struct profile_tally *tally = profile->tallies;
         tally < profile->tallies + profile->tally_count; tally++) {
        add_to(&activities, profile->nodes[tally->node].activity, tally);
        if (profile->nodes[tally->node].activity == ACTIVITY_MPI)
            add_to(&calls, call_rows[tally->node], tally);
    }
    json_t *rows = finish_rows(&activities);
    json_auto_t *call_array = finish_rows(&calls);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(row_text(json_array_get(rows, i), "name"), activity_name(ACTIVITY_MPI)) == 0)
            json_object_set(json_array_get(rows, i), "calls", call_array);
    return rows;
}

json_t *activities_by_unit(const struct profile *profile, enum unit_kind kind, size_t limit,
                           size_t *left_out)
{
    g_autoptr(Units) units = units_new(profile, kind);
    g_autofree struct unit_activities {
        struct sum all;
        uint64_t weights[ACTIVITY_COUNT];
    } *sums = g_new0(struct unit_activities, units->count + 1);
    for (const struct profile_tally *tally = profile->tallies;
         tally < profile->tallies + profile->tally_count; tally++) {
        if (tally->event != 0)
            continue;
        struct unit_activities *unit = &sums[units->of_thread[tally->thread]];
        sum_add(&unit->all, (struct sum){tally->weight, tally->samples});
        unit->weights[profile->nodes[tally->node].activity] += tally->weight;
    }
    json_t *rows = json_array();
    *left_out = 0;
    for (uint32_t unit = 0; unit < units->count; unit++) {
        if (sums[unit].all.samples == 0 ||
            (limit > 0 && json_array_size(rows) == limit && ++*left_out > 0))
            continue;
        json_t *row = units_describe(profile, units, unit), *shares = json_array();
        row_set(row, "self", row_weight(&profile->events[0], (double)sums[unit].all.weight));
        for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            if (sums[unit].weights[activity] != 0)
                json_array_append_new(
                    shares,
                    json_pack("{ss so sf}", "name", activity_name(activity), "self",
                              row_weight(&profile->events[0], (double)sums[unit].weights[activity]),
                              "self_percent",
                              sums_percent(sums[unit].weights[activity], sums[unit].all.weight)));
        row_set(row, "activities", shares);
        json_array_append_new(rows, row);
    }
    return rows;
}

static const json_t *find_row(const json_t *rows, const char *name)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(row_text(json_array_get(rows, i), "name"), name) == 0)
            return json_array_get(rows, i);
    return NULL;
}

bool activities_are_parallel(const json_t *rows)
{
    for (enum activity activity = ACTIVITY_MPI; activity <= ACTIVITY_OPENMP_OVERHEAD; activity++)
        if (find_row(rows, activity_name(activity)) != NULL)
            return true;
    return false;
}

static void append_shares(GString *line, const json_t *rows, size_t most)
{
    const double least_percent = 0.5;
    for (size_t i = 0; i < MIN(json_array_size(rows), most); i++) {
        const json_t *row = json_array_get(rows, i), *calls = json_object_get(row, "calls");
        if (i > 0 && row_get(row, "self_percent") < least_percent)
            return;
        g_string_append_printf(line, "%s%s %.1f%%", i > 0 ? ", " : "", row_text(row, "name"),
                               row_get(row, "self_percent"));
        if (calls != NULL) {
            append_shares(g_string_append(line, " ("), calls, 3);
            g_string_append_c(line, ')');
        }
    }
}

char *activities_describe(const json_t *rows)
{
    GString *line = g_string_new(NULL);
    append_shares(line, rows, ACTIVITY_COUNT);
    return g_string_free(line, FALSE);
}

static void add_cells(struct table *table, const struct profile *profile, const json_t *rows,
                      const char *indent)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        row_add_share_cells(table, row, "self");
        table_cell_take(table, row_format(&profile->events[0], row_get(row, "self")));
        row_add_event_cells(table, profile, row, "self");
        table_cell(table, "%s%s", indent, row_text(row, "name"));
        add_cells(table, profile, json_object_get(row, "calls"), "  ");
    }
}

struct table *activities_table(const struct profile *profile, const json_t *rows)
{
    struct table *table = table_new();
    table_column(table, TABLE_RIGHT, "share");
    table_column(table, TABLE_RIGHT, "95% in");
    table_make_optional(table);
    table_column(table, TABLE_RIGHT, profile->events[0].info.name);
    row_add_event_columns(table, profile);
    table_column(table, TABLE_NAME, "activity");
    add_cells(table, profile, rows, "");
    return table;
}

struct table *activities_unit_table(const struct profile *profile, enum unit_kind kind,
                                    const json_t *rows, const json_t *units)
{
    struct table *table = table_new();
    table_column(table, TABLE_RIGHT, profile->events[0].info.name);
    for (size_t column = 0; column < json_array_size(rows); column++) {
        table_column(table, TABLE_RIGHT, row_text(json_array_get(rows, column), "name"));
        if (column > 1)
            table_make_optional(table);
    }
    table_column(table, TABLE_NAME, units_kind_name(kind));
    for (size_t i = 0; i < json_array_size(units); i++) {
        const json_t *unit = json_array_get(units, i);
        table_cell_take(table, row_format(&profile->events[0], row_get(unit, "self")));
        for (size_t column = 0; column < json_array_size(rows); column++) {
            const json_t *share = find_row(json_object_get(unit, "activities"),
                                           row_text(json_array_get(rows, column), "name"));
            table_cell(table, share != NULL ? "%.1f%%" : "-", row_get(share, "self_percent"));
        }
        table_cell(table, "%s", row_text(unit, "name"));
    }
    return table;
}
