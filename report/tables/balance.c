#include "report/tables/balance.h"

#include <math.h>
#include <string.h>

#include "base/pair_map.h"

/* One quantity over all units. */
struct unit_spread {
    uint64_t sum;
    uint64_t least; /* Of the units that have any. */
    uint64_t most;
    uint32_t most_unit;
    uint32_t units; /* That have any. */
    double saving;  /* Of the work in it. */
};

struct function_spread {
    uint32_t function;
    struct unit_spread self;
    struct unit_spread total;
};

struct balance {
    const struct profile *profile;
    const struct units *units;
    bool *is_counted; /* By unit. */
    uint32_t count;
    bool by_total;
    bool counts_only_work;
    const char *program; /* Of the threads or processes that are counted. */
    struct unit_spread all;
    struct function_spread *functions;
};

static void spread_add(struct unit_spread *spread, uint32_t unit, uint64_t value)
{
    if (value == 0)
        return;
    spread->sum += value;
    spread->least = spread->units++ == 0 ? value : MIN(spread->least, value);
    if (value > spread->most) {
        spread->most = value;
        spread->most_unit = unit;
    }
}

/* What the busiest unit would save if all had the mean. */
static double spread_saving(const struct balance *balance, const struct unit_spread *spread)
{
    return (double)spread->most - (double)spread->sum / MAX(balance->count, 1);
}

static json_t *describe_spread(const struct balance *balance, const struct unit_spread *spread,
                               const struct profile_event *event)
{
    json_t *row = json_object();
    row_set(row, "min",
            row_weight(event, spread->units < balance->count ? 0 : (double)spread->least));
    row_set(row, "mean", row_weight(event, (double)spread->sum / MAX(balance->count, 1)));
    row_set(row, "max", row_weight(event, (double)spread->most));
    row_set(row, "saving", row_weight(event, spread->saving));
    row_set(row, "max_at",
            spread->most > 0 ? units_describe(balance->profile, balance->units, spread->most_unit)
                             : json_null());
    return row;
}

/* A remainder may be either, and is mostly a program's own time in the kernel. */
static bool is_work(const struct profile *profile, const struct profile_tally *tally)
{
    const enum activity activity = profile->nodes[tally->node].activity;
    return activity_is_work(activity) ||
           (activity == ACTIVITY_UNKNOWN &&
            profile_node_function(profile, tally->node)->marker != MARKER_PREEMPTED);
}

/* Work cannot move between different programs, so only the busiest one's is compared. */
static const char *busiest_program(const struct profile *profile)
{
    const char *program = profile->thread_count > 0 ? profile->threads[0].program : "";
    g_autoptr(GHashTable) weights = g_hash_table_new(NULL, NULL);
    uint64_t most = 0;
    for (const struct profile_tally *tally = profile->tallies;
         tally < profile->tallies + profile->tally_count; tally++) {
        const char *own = profile->threads[tally->thread].program;
        const uint64_t weight = GPOINTER_TO_SIZE(g_hash_table_lookup(weights, own)) +
                                (tally->event == 0 ? tally->weight : 0);
        g_hash_table_insert(weights, (char *)own, GSIZE_TO_POINTER(weight));
        program = weight > most ? own : program;
        most = MAX(most, weight);
    }
    return program;
}

static void choose_units(struct balance *balance)
{
    const struct profile *profile = balance->profile;
    const struct units *units = balance->units;
    if (units->kind == UNIT_RANK) {
        for (uint32_t unit = 0; unit < units->count; unit++)
            balance->is_counted[unit] =
                (profile->event_count == 0 || profile->runs[units->run[unit]].events & 1) &&
                (units->rank[unit] != NO_RANK || units->count == profile->run_count);
    } else {
        balance->program = busiest_program(profile);
        for (const struct profile_tally *tally = profile->tallies;
             tally < profile->tallies + profile->tally_count; tally++)
            if (tally->event == 0 && tally->samples > 0 &&
                profile->threads[tally->thread].program == balance->program)
                balance->is_counted[units->of_thread[tally->thread]] = true;
        for (uint32_t i = 0; i < profile->region_time_count; i++)
            if (profile->threads[profile->region_times[i].thread].program == balance->program)
                balance->is_counted[units->of_thread[profile->region_times[i].thread]] = true;
    }
    for (uint32_t unit = 0; unit < units->count; unit++)
        balance->count += balance->is_counted[unit];
}

/*
 * One unit's sums. A unit runs few of a large job's nodes and functions, so those that it touches
 * are listed, and only they are summed and then zeroed for the next unit.
 */
struct unit_sums {
    struct node_state {
        uint64_t weight;
        uint32_t seen_by;  /* A unit + 1. */
        bool is_outermost; /* No caller has the same function. */
    } * nodes;
    uint32_t *seen_nodes; /* Parents first. */
    uint32_t seen_node_count;
    struct sums *functions;
    GArray *seen_functions;
};

/* The sums of the node's function. Their `total.samples` only marks the function as listed. */
static struct sums *sums_at(const struct profile *profile, struct unit_sums *sums, uint32_t node)
{
    const uint32_t function = profile->frames[profile->nodes[node].frame].function;
    if (sums->functions[function].total.samples++ == 0)
        g_array_append_val(sums->seen_functions, function);
    return &sums->functions[function];
}

static void add_tally(const struct profile *profile, struct unit_sums *sums, uint32_t unit,
                      const struct profile_tally *tally)
{
    uint32_t unseen = 0;
    for (uint32_t node = tally->node; node != 0 && sums->nodes[node].seen_by != unit + 1;
         node = profile->nodes[node].parent) {
        sums->nodes[node].seen_by = unit + 1;
        unseen++;
    }
    sums->seen_node_count += unseen;
    for (uint32_t i = 1, node = tally->node; i <= unseen; i++, node = profile->nodes[node].parent)
        sums->seen_nodes[sums->seen_node_count - i] = node;
    sums->nodes[tally->node].weight += tally->weight;
    sums_at(profile, sums, sums_owner(profile, tally->node))->self.weight += tally->weight;
}

static void finish_unit(struct balance *balance, struct unit_sums *sums, uint32_t unit)
{
    const struct profile *profile = balance->profile;
    while (sums->seen_node_count > 0) {
        const uint32_t node = sums->seen_nodes[--sums->seen_node_count];
        struct node_state *state = &sums->nodes[node];
        if (state->is_outermost)
            sums_at(profile, sums, node)->total.weight += state->weight;
        sums->nodes[profile->nodes[node].parent].weight += state->weight;
        state->weight = 0;
    }
    spread_add(&balance->all, unit, sums->nodes[0].weight);
    sums->nodes[0].weight = 0;
    for (uint32_t i = 0; i < sums->seen_functions->len; i++) {
        const uint32_t function = g_array_index(sums->seen_functions, uint32_t, i);
        spread_add(&balance->functions[function].self, unit, sums->functions[function].self.weight);
        spread_add(&balance->functions[function].total, unit,
                   sums->functions[function].total.weight);
        sums->functions[function] = (struct sums){0};
    }
    g_array_set_size(sums->seen_functions, 0);
}

static void sum_functions(struct balance *balance)
{
    const struct profile *profile = balance->profile;
    /* Each unit's tallies, as a list of indexes + 1. */
    g_autofree uint32_t *first = g_new0(uint32_t, balance->units->count + 1);
    g_autofree uint32_t *next = g_new(uint32_t, profile->tally_count + 1);
    for (uint32_t i = profile->tally_count; i-- > 0;) {
        const uint32_t unit = balance->units->of_thread[profile->tallies[i].thread];
        if (profile->tallies[i].event == 0 && balance->is_counted[unit] &&
            (!balance->counts_only_work || is_work(profile, &profile->tallies[i]))) {
            next[i] = first[unit];
            first[unit] = i + 1;
        }
    }

    g_autofree struct node_state *nodes = g_new0(struct node_state, profile->node_count);
    g_autofree uint32_t *counted_until = g_new0(uint32_t, profile->function_count);
    for (uint32_t node = 0; node < profile->node_count; node++) {
        uint32_t *until = &counted_until[profile->frames[profile->nodes[node].frame].function];
        nodes[node].is_outermost = node >= *until;
        *until = MAX(*until, profile->nodes[node].end);
    }
    g_autofree uint32_t *seen_nodes = g_new0(uint32_t, profile->node_count);
    g_autofree struct sums *functions = g_new0(struct sums, profile->function_count);
    g_autoptr(GArray) seen_functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct unit_sums sums = {nodes, seen_nodes, 0, functions, seen_functions};
    for (uint32_t unit = 0; unit < balance->units->count; unit++) {
        for (uint32_t link = first[unit]; link != 0; link = next[link - 1])
            add_tally(profile, &sums, unit, &profile->tallies[link - 1]);
        finish_unit(balance, &sums, unit);
    }
}

static void find_savings(struct balance *balance)
{
    g_autofree struct function_spread *functions =
        g_new0(struct function_spread, balance->profile->function_count);
    struct balance work = *balance;
    work.counts_only_work = true;
    work.functions = functions;
    work.all = (struct unit_spread){0};
    sum_functions(&work);
    balance->all.saving = spread_saving(balance, &work.all);
    for (uint32_t i = 0; i < balance->profile->function_count; i++) {
        balance->functions[i].self.saving = spread_saving(balance, &functions[i].self);
        balance->functions[i].total.saving = spread_saving(balance, &functions[i].total);
    }
}

static int most_to_save_first(const void *left, const void *right, void *context)
{
    const struct balance *balance = context;
    const struct function_spread *a = left, *b = right;
    const struct unit_spread *x = balance->by_total ? &a->total : &a->self;
    const struct unit_spread *y = balance->by_total ? &b->total : &b->self;
    if (x->saving != y->saving)
        return x->saving > y->saving ? -1 : 1;
    if (x->most != y->most)
        return x->most > y->most ? -1 : 1;
    return strcmp(balance->profile->functions[a->function].name,
                  balance->profile->functions[b->function].name);
}

static json_t *describe_functions(struct balance *balance, size_t limit, size_t *left_out)
{
    const struct profile *profile = balance->profile;
    size_t count = 0;
    for (uint32_t id = 0; id < profile->function_count; id++) {
        balance->functions[id].function = id;
        if (balance->functions[id].total.sum > 0 && profile->functions[id].kind != FUNCTION_LABEL)
            balance->functions[count++] = balance->functions[id];
    }
    qsort_r(balance->functions, count, sizeof *balance->functions, most_to_save_first, balance);
    *left_out = row_excess(count, limit);
    json_t *rows = json_array();
    for (size_t i = 0; i < count - *left_out; i++) {
        const struct function_spread *function = &balance->functions[i];
        json_t *row = row_for_function(&profile->functions[function->function]);
        row_set(row, "self", describe_spread(balance, &function->self, &profile->events[0]));
        row_set(row, "total", describe_spread(balance, &function->total, &profile->events[0]));
        json_array_append_new(rows, row);
    }
    return rows;
}

static const struct profile_event region_time = {.info.is_time = true, .scale = 1e-9};

struct region_saving {
    uint32_t region;
    double saving;
};

static int by_region_saving(const void *left, const void *right)
{
    const struct region_saving *a = left, *b = right;
    if (a->saving != b->saving)
        return a->saving > b->saving ? -1 : 1;
    return (a->region > b->region) - (a->region < b->region);
}

/* One unit's time in one region. */
struct unit_region {
    uint32_t unit, region;
    uint64_t inclusive_ns;
    double work_ns; /* By its samples. */
};

static void add_work(const struct balance *balance, struct pair_map *ids,
                     struct unit_region *merged)
{
    const struct profile *profile = balance->profile;
    for (const struct profile_tally *tally = profile->tallies;
         tally < profile->tallies + profile->tally_count; tally++)
        for (uint32_t region = tally->event == 0 && is_work(profile, tally) ? tally->region : 0, id;
             region != 0; region = profile->regions[region].parent)
            if ((id = pair_map_find(ids, region, balance->units->of_thread[tally->thread])) != 0)
                merged[id - 1].work_ns +=
                    (double)tally->weight * row_ns_per_weight(&profile->events[0]);
}

/* The exact time, unless the samples show that not all of it was work. */
static uint64_t work_in(const struct profile *profile, const struct unit_region *each)
{
    const struct profile_event *event = &profile->events[0];
    if (profile->event_count == 0 || row_ns_per_weight(event) == 0)
        return each->inclusive_ns;
    const double noise_ns = (double)each->inclusive_ns / 10 +
                            4 * (double)event->info.threshold * row_ns_per_weight(event);
    return fabs((double)each->inclusive_ns - each->work_ns) <= noise_ns
               ? each->inclusive_ns
               : (uint64_t)MIN(each->work_ns, 0x1p63);
}

static struct unit_spread *sum_regions(const struct balance *balance)
{
    const struct profile *profile = balance->profile;
    g_autofree struct unit_region *merged =
        g_new0(struct unit_region, profile->region_time_count + 1);
    struct pair_map ids = {0};
    for (uint32_t i = 0; i < profile->region_time_count; i++) {
        const struct recording_region_times *times = &profile->region_times[i];
        const uint32_t unit = balance->units->of_thread[times->thread];
        struct unit_region *each =
            &merged[pair_map_intern(&ids, times->region, unit, (uint32_t)ids.count + 1) - 1];
        *each =
            (struct unit_region){unit, times->region, each->inclusive_ns + times->inclusive_ns, 0};
    }
    add_work(balance, &ids, merged);
    struct unit_spread *spreads = g_new0(struct unit_spread, profile->region_count);
    g_autofree struct unit_spread *work = g_new0(struct unit_spread, profile->region_count);
    for (const struct unit_region *each = merged; each < merged + ids.count; each++) {
        if (!balance->is_counted[each->unit])
            continue;
        spread_add(&spreads[each->region], each->unit, each->inclusive_ns);
        spread_add(&work[each->region], each->unit, work_in(profile, each));
        spreads[each->region].saving = spread_saving(balance, &work[each->region]);
    }
    pair_map_clear(&ids);
    return spreads;
}

static json_t *describe_regions(const struct balance *balance, size_t limit, size_t *left_out)
{
    const struct profile *profile = balance->profile;
    g_autofree struct unit_spread *spreads = sum_regions(balance);
    g_autofree struct region_saving *order = g_new(struct region_saving, profile->region_count);
    size_t count = 0;
    for (uint32_t region = 1; region < profile->region_count; region++)
        if (spreads[region].sum > 0)
            order[count++] = (struct region_saving){region, spreads[region].saving};
    qsort(order, count, sizeof *order, by_region_saving);
    *left_out = row_excess(count, limit);

    json_t *rows = json_array();
    for (size_t i = 0; i < count - *left_out; i++) {
        const uint32_t region = order[i].region;
        g_autofree char *path = profile_region_path(profile, region);
        json_array_append_new(rows,
                              json_pack("{ss ss so}", "name", profile->regions[region].name, "path",
                                        path, "inclusive_seconds",
                                        describe_spread(balance, &spreads[region], &region_time)));
    }
    return rows;
}

json_t *balance_build(const struct profile *profile, enum unit_kind kind,
                      const struct view_options *options, size_t region_limit)
{
    g_autoptr(Units) units = units_new(profile, kind);
    g_autofree bool *is_counted = g_new0(bool, units->count + 1);
    g_autofree struct function_spread *functions =
        g_new0(struct function_spread, profile->function_count);
    struct balance balance = {profile, units, is_counted, .by_total = options->by_total,
                              .functions = functions};
    choose_units(&balance);
    sum_functions(&balance);
    find_savings(&balance);

    json_t *result =
        json_pack("{ss ss?}", "over", units_kind_name(kind), "program", balance.program);
    row_set_count(result, "count", balance.count);
    if (profile->event_count > 0)
        row_set(result, "all", describe_spread(&balance, &balance.all, &profile->events[0]));
    size_t left_out;
    row_set(result, "functions", describe_functions(&balance, options->limit, &left_out));
    row_set_count(result, "functions_left_out", left_out);
    row_set(result, "regions", describe_regions(&balance, region_limit, &left_out));
    row_set_count(result, "regions_left_out", left_out);
    return result;
}

static struct table *new_table(const char *what)
{
    static const char *const figures[] = {"min", "mean", "max", "saving"};
    struct table *table = table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        table_column(table, TABLE_RIGHT, figures[i]);
        if (i == 0)
            table_make_optional(table);
    }
    table_column(table, TABLE_NAME, "max at");
    table_column(table, TABLE_NAME, what);
    return table;
}

static void add_cells(struct table *table, const struct profile_event *event, const json_t *spread,
                      const char *name)
{
    table_cell_take(table, row_format(event, row_get(spread, "min")));
    table_cell_take(table, row_format(event, row_get(spread, "mean")));
    table_cell_take(table, row_format(event, row_get(spread, "max")));
    table_cell_take(table, row_format(event, row_get(spread, "saving")));
    table_cell(table, "%s", row_text(json_object_get(spread, "max_at"), "name"));
    table_cell(table, "%s", name);
}

void balance_print(const struct profile *profile, const json_t *balance,
                   const struct view_options *options, FILE *out)
{
    const char *measure = options->by_total ? "total" : "self";
    const char *over = row_text(balance, "over");
    const char *program = row_text(balance, "program");
    fprintf(out, "Per %s%s%s, over %u. Savings are of work alone.\n", over,
            *program != '\0' ? " of " : "", program, (unsigned)row_count(balance, "count"));
    size_t i;
    const json_t *row;
    if (json_array_size(json_object_get(balance, "regions")) > 0) {
        g_autoptr(Table) table = new_table("region (inclusive time)");
        json_array_foreach(json_object_get(balance, "regions"), i, row) add_cells(
            table, &region_time, json_object_get(row, "inclusive_seconds"), row_text(row, "path"));
        table_print(table, out);
        row_print_excess(row_count(balance, "regions_left_out"), out);
        fputs(profile->event_count > 0 ? "\n" : "", out);
    }
    if (profile->event_count > 0) {
        const struct profile_event *event = &profile->events[0];
        g_autofree char *heading = g_strdup_printf("function (%s %s)", measure, event->info.name);
        g_autoptr(Table) table = new_table(heading);
        add_cells(table, event, json_object_get(balance, "all"), "[all]");
        json_array_foreach(json_object_get(balance, "functions"), i, row)
            add_cells(table, event, json_object_get(row, measure), row_text(row, "name"));
        table_print(table, out);
        row_print_excess(row_count(balance, "functions_left_out"), out);
    }
}
