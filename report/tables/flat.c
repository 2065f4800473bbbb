#include "report/tables/flat.h"

#include <string.h>

#include "base/pair_map.h"
#include "base/text.h"
#include "report/rows/units.h"

struct flat {
    const struct profile *profile;
    enum grouping grouping;
    bool by_total;
    uint32_t count;
    struct sums *sums;   /* By key, then by event. */
    uint64_t *waiting;   /* The part of the first event's self weight that is off the processor. */
    uint32_t *frames;    /* One of each key's, when frames are grouped. */
    struct units *units; /* When threads are. */
};

const char *flat_grouping_name(enum grouping grouping)
{
    static const char *const names[GROUPING_COUNT] = {"function", "line",    "file", "module",
                                                      "thread",   "process", "rank"};
    return names[grouping];
}

static struct sums *sums_of(const struct flat *flat, uint32_t key)
{
    return &flat->sums[(size_t)key * flat->profile->event_count];
}

struct key_maps {
    struct pair_map places; /* The profile's strings are interned, so addresses tell them apart. */
    struct pair_map keys;
};

/* The row that a frame counts towards. Keys are numbered from 0 as they are first met. */
static uint32_t frame_key(struct key_maps *maps, const struct profile *profile,
                          const struct profile_frame *frame, enum grouping grouping)
{
    const struct profile_function *function = &profile->functions[frame->function];
    const bool is_code = function->kind == FUNCTION_CODE;
    const bool has_file = grouping == BY_LINE || (grouping == BY_FILE && *frame->file != '\0');
    const bool is_per_function = grouping == BY_FUNCTION || grouping == BY_LINE || !is_code;
    const uint32_t place =
        grouping == BY_FUNCTION
            ? 0
            : pair_map_intern(&maps->places, (uintptr_t)(has_file ? frame->file : function->module),
                              grouping == BY_LINE ? frame->line : 0,
                              (uint32_t)maps->places.count + 1);
    return pair_map_intern(&maps->keys, place, is_per_function ? frame->function : UINT32_MAX,
                           (uint32_t)maps->keys.count + 1) -
           1;
}

static void sum_waiting(struct flat *flat, const uint32_t *keys, const struct sums *by_node)
{
    const struct profile *profile = flat->profile;
    for (uint32_t node = 1; node < profile->node_count; node++)
        if (marker_is_waiting(profile_node_function(profile, node)->marker))
            flat->waiting[keys[profile->nodes[sums_owner(profile, node)].frame]] +=
                by_node[node].self.weight;
}

static void sum_frames(struct flat *flat)
{
    const struct profile *profile = flat->profile;
    g_autofree uint32_t *keys = g_new(uint32_t, profile->frame_count);
    flat->frames = g_new(uint32_t, profile->frame_count);
    struct key_maps maps = {0};
    for (uint32_t frame = 0; frame < profile->frame_count; frame++) {
        keys[frame] = frame_key(&maps, profile, &profile->frames[frame], flat->grouping);
        flat->frames[keys[frame]] = frame;
    }
    flat->count = (uint32_t)maps.keys.count;
    pair_map_clear(&maps.places);
    pair_map_clear(&maps.keys);

    flat->sums = g_new0(struct sums, (size_t)flat->count * profile->event_count);
    flat->waiting = g_new0(uint64_t, flat->count);
    for (uint32_t event = 0; event < profile->event_count; event++) {
        g_autofree struct sums *by_node = sums_by_node(profile, event);
        if (event == 0 && profile->events[0].info.is_wall)
            sum_waiting(flat, keys, by_node);
        g_autofree struct sums *by_key = sums_by_key(profile, by_node, keys, flat->count);
        for (uint32_t key = 0; key < flat->count; key++)
            sums_of(flat, key)[event] = by_key[key];
    }
}

static void sum_units(struct flat *flat)
{
    const struct profile *profile = flat->profile;
    flat->units = units_new(profile, flat->grouping == BY_THREAD    ? UNIT_THREAD
                                     : flat->grouping == BY_PROCESS ? UNIT_PROCESS
                                                                    : UNIT_RANK);
    flat->count = flat->units->count;
    flat->sums = g_new0(struct sums, (size_t)flat->count * profile->event_count + 1);
    flat->waiting = g_new0(uint64_t, flat->count + 1);
    const bool is_wall = profile->events[0].info.is_wall;
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        const uint32_t unit = flat->units->of_thread[tally->thread];
        struct sums *sums = &sums_of(flat, unit)[tally->event];
        sum_add(&sums->self, (struct sum){tally->weight, tally->samples});
        sums->total = sums->self;
        if (is_wall && tally->event == 0 &&
            marker_is_waiting(profile_node_function(profile, tally->node)->marker))
            flat->waiting[unit] += tally->weight;
    }
}

static const struct profile_function *function_of(const struct flat *flat, uint32_t key)
{
    return &flat->profile->functions[flat->profile->frames[flat->frames[key]].function];
}

static bool is_shown(const struct flat *flat, uint32_t key)
{
    if (flat->units != NULL)
        return true;
    const bool is_label = function_of(flat, key)->kind == FUNCTION_LABEL;
    for (uint32_t event = 0; event < flat->profile->event_count; event++) {
        const struct sums *sums = &sums_of(flat, key)[event];
        if ((is_label ? sums->self : sums->total).weight > 0)
            return true;
    }
    return false;
}

static int heaviest_first(const void *left, const void *right, void *context)
{
    const struct flat *flat = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    for (int pass = 0; pass < 2; pass++) {
        const bool by_total = flat->by_total != (pass == 1);
        const uint64_t x = (by_total ? sums_of(flat, a)->total : sums_of(flat, a)->self).weight;
        const uint64_t y = (by_total ? sums_of(flat, b)->total : sums_of(flat, b)->self).weight;
        if (x != y)
            return x > y ? -1 : 1;
    }
    const int order =
        flat->units != NULL ? 0 : strcmp(function_of(flat, a)->name, function_of(flat, b)->name);
    return order != 0 ? order : (a > b) - (a < b);
}

static json_t *describe(const struct flat *flat, uint32_t key)
{
    if (flat->units != NULL)
        return units_describe(flat->profile, flat->units, key);
    const struct profile_frame *frame = &flat->profile->frames[flat->frames[key]];
    const struct profile_function *function = function_of(flat, key);
    if (flat->grouping == BY_FUNCTION || flat->grouping == BY_LINE) {
        json_t *row = row_for_function(function);
        if (flat->grouping == BY_LINE) {
            row_set_text(row, "file", frame->file);
            row_set_count(row, "line", frame->line);
        }
        return row;
    }
    if (function->kind != FUNCTION_CODE)
        return json_pack("{ss}", "name", function->name);
    if (flat->grouping == BY_FILE && *frame->file != '\0')
        return json_pack("{ss}", "name", frame->file);
    if (*function->module == '\0')
        return json_pack("{ss}", "name", "[unknown]");
    return json_pack("{so}", "name",
                     flat->grouping == BY_MODULE
                         ? json_string(function->module)
                         : json_sprintf("[%s, without lines]", row_base_name(function->module)));
}

json_t *flat_build(const struct profile *profile, enum grouping grouping,
                   const struct view_options *options, size_t *left_out)
{
    struct flat flat = {.profile = profile, .grouping = grouping, .by_total = options->by_total};
    if (grouping >= BY_THREAD)
        sum_units(&flat);
    else
        sum_frames(&flat);

    g_autofree uint32_t *order = g_new(uint32_t, flat.count + 1);
    size_t count = 0;
    for (uint32_t key = 0; key < flat.count; key++)
        if (is_shown(&flat, key))
            order[count++] = key;
    qsort_r(order, count, sizeof *order, heaviest_first, &flat);
    *left_out = row_excess(count, options->limit);

    json_t *rows = json_array();
    for (size_t i = 0; i < count - *left_out; i++) {
        json_t *row = describe(&flat, order[i]);
        row_add_shares(row, profile, sums_of(&flat, order[i]));
        if (profile->events[0].info.is_wall)
            row_set(row, "waiting",
                    row_weight(&profile->events[0], (double)flat.waiting[order[i]]));
        json_array_append_new(rows, row);
    }
    g_free(flat.sums);
    g_free(flat.waiting);
    g_free(flat.frames);
    g_clear_pointer(&flat.units, units_free);
    return rows;
}

static void add_name_cells(struct table *table, enum grouping grouping, const json_t *row)
{
    const char *module = row_base_name(row_text(row, "module"));
    if (grouping == BY_LINE && row_count(row, "line") > 0)
        table_cell(table, "%s:%u", row_base_name(row_text(row, "file")),
                   (unsigned)row_count(row, "line"));
    else if (grouping == BY_LINE)
        table_cell(table, "%s", module);
    table_cell(table, "%s", row_text(row, "name"));
    if (grouping != BY_LINE)
        table_cell(table, "%s", grouping == BY_RANK ? row_text(row, "host") : module);
}

struct table *flat_table(const struct profile *profile, enum grouping grouping,
                         const struct view_options *options, const json_t *rows)
{
    const struct profile_event *event = &profile->events[0];
    const bool has_total = grouping < BY_THREAD;
    const bool by_total = has_total && options->by_total;
    const char *measure = by_total ? "total" : "self";
    struct table *table = table_new();
    table_column(table, TABLE_RIGHT, has_total ? measure : "share");
    table_column(table, TABLE_RIGHT, "95% in");
    table_make_optional(table);
    table_column(table, TABLE_RIGHT, event->info.name);
    if (event->timed_weight != 0)
        table_column(table, TABLE_RIGHT, "CPU time");
    if (event->info.is_wall)
        table_column(table, TABLE_RIGHT, by_total ? "self waiting" : "waiting");
    row_add_event_columns(table, profile);
    if (has_total)
        table_column(table, TABLE_RIGHT, by_total ? "self" : "total");
    table_column(table, TABLE_NAME, flat_grouping_name(grouping));
    if (grouping == BY_LINE)
        table_column(table, TABLE_NAME, "function");
    else
        table_column(table, TABLE_NOTE,
                     grouping == BY_FUNCTION && !profile->runs[0].is_folded ? "module" : "");
    if (grouping != BY_LINE)
        table_make_optional(table);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        row_add_share_cells(table, row, measure);
        table_cell_take(table, row_format(event, row_get(row, measure)));
        if (event->timed_weight != 0)
            table_cell_take(table, text_seconds(row_seconds(event, row_get(row, measure))));
        if (event->info.is_wall)
            table_cell_take(table, row_format(event, row_get(row, "waiting")));
        row_add_event_cells(table, profile, row, measure);
        if (has_total)
            table_cell(table, "%.1f%%", row_get(row, by_total ? "self_percent" : "total_percent"));
        add_name_cells(table, grouping, row);
    }
    return table;
}
