/* Fills in page/page.html. page/data.js reads what this writes. */

#include <string.h>

#include "base/bytes.h"
#include "base/text.h"
#include "report/flame/cells.h"
#include "report/flame/flame.h"
#include "report/tables/overview.h"

enum {
    /* About 50 MB of page. */
    MOST_CELLS = 4000000
};

static const unsigned char page_template[] = {
#include "report/flame/page.inc"
    0};

/* Long lists of numbers go as varints in base64, which a browser reads far faster than JSON. */
static void set_numbers(json_t *data, const char *key, struct buffer *numbers)
{
    g_autofree char *text = text_base64(numbers->data, numbers->size);
    row_set(data, key, json_string_nocheck(text));
    buffer_free(numbers);
}

static void add_functions(json_t *data, const struct flame *flame)
{
    const struct profile *profile = flame->profile;
    g_autofree struct hsl_colour *colours = flame_colours(profile);
    g_autofree bool *is_shown = g_new0(bool, profile->function_count);
    for (uint32_t node = 0; node < profile->node_count; node++)
        is_shown[profile->nodes[node].frame] = true;

    json_t *names = json_array(), *full_names = json_array(), *paths = json_array();
    g_autoptr(GHashTable) path_ids = g_hash_table_new(g_str_hash, g_str_equal);
    struct buffer numbers = {0};
    for (uint32_t i = 0; i < profile->function_count; i++) {
        /* What the user filtered out stays out of a page that may be passed on. */
        const struct profile_function *function = &profile->functions[is_shown[i] ? i : 0];
        const bool is_longer = strcmp(function->full_name, function->name) != 0;
        json_array_append_new(names, json_string(function->name));
        json_array_append_new(full_names, json_string(is_longer ? function->full_name : ""));
        const char *const places[] = {function->module, function->file};
        for (size_t j = 0; j < G_N_ELEMENTS(places); j++) {
            if (!g_hash_table_contains(path_ids, places[j])) {
                g_hash_table_insert(path_ids, (char *)places[j],
                                    GSIZE_TO_POINTER(json_array_size(paths)));
                json_array_append_new(paths, json_string(places[j]));
            }
            buffer_put(&numbers, GPOINTER_TO_SIZE(g_hash_table_lookup(path_ids, places[j])));
        }
        buffer_put(&numbers, function->first_line);
        buffer_put(&numbers, function->kind);
        buffer_put(&numbers, marker_is_waiting(function->marker));
        buffer_put(&numbers, profile->frames[i].is_inlined);
        buffer_put(&numbers, colours[i].hue);
        buffer_put(&numbers, colours[i].saturation);
        buffer_put(&numbers, colours[i].lightness);
    }
    row_set(data, "names", names);
    row_set(data, "fullNames", full_names);
    row_set(data, "paths", paths);
    set_numbers(data, "functions", &numbers);
}

/* In depth-first order: the function and activity, and how many levels to climb first, if any. */
static void add_nodes(json_t *data, const struct profile *profile)
{
    struct buffer numbers = {0};
    for (uint32_t node = 1; node < profile->node_count; node++) {
        const uint32_t climb = profile->nodes[node - 1].depth + 1U - profile->nodes[node].depth;
        buffer_put(
            &numbers,
            ((uint64_t)profile->nodes[node].frame * ACTIVITY_COUNT + profile->nodes[node].activity)
                    << 1 |
                (climb > 0));
        if (climb > 0)
            buffer_put(&numbers, climb);
    }
    row_set_count(data, "nodeCount", profile->node_count);
    set_numbers(data, "nodes", &numbers);
}

static void add_cells(json_t *data, const struct cells *cells)
{
    struct buffer numbers = {0};
    for (uint32_t i = 0; i < cells->slices->len; i++) {
        const struct flame_slice *slice = &g_array_index(cells->slices, struct flame_slice, i);
        buffer_put(&numbers, slice->lane);
        buffer_put(&numbers, slice->event);
        buffer_put(&numbers, slice->region);
        buffer_put(&numbers, slice->bin);
    }
    row_set_count(data, "sliceCount", cells->slices->len);
    set_numbers(data, "slices", &numbers);

    for (uint32_t i = 0; i < cells->count; i++) {
        const struct cell *cell = &cells->cells[i];
        buffer_put(&numbers, cell->node - (i > 0 ? cell[-1].node : 0));
        buffer_put(&numbers, cell->slice);
        buffer_put(&numbers, cell->sum.weight);
        buffer_put(&numbers, cell->sum.samples);
    }
    row_set_count(data, "cellCount", cells->count);
    set_numbers(data, "cells", &numbers);
    row_set_count(data, "binCount", cells->bin_count);
    row_set_seconds(data, "binSeconds", cells->bin_ns);
}

static void add_lanes(json_t *data, const struct profile *profile, const struct units *lanes)
{
    json_t *rows = json_array(), *runs = json_array();
    g_autoptr(Units) ranks = units_new(profile, UNIT_RANK);
    for (uint32_t lane = 0; lanes != NULL && lane < lanes->count; lane++) {
        json_t *row = units_describe(profile, lanes, lane);
        row_set_count(row, "run",
                      lanes->kind == UNIT_RANK ? lane : ranks->of_thread[lanes->last_thread[lane]]);
        json_array_append_new(rows, row);
    }
    for (uint32_t run = 0; run < ranks->count; run++)
        json_array_append_new(runs, units_describe(profile, ranks, run));
    row_set(data, "lanes", rows);
    row_set(data, "runs", runs);
    row_set_text(data, "laneKind", lanes != NULL ? units_kind_name(lanes->kind) : NULL);
}

static void add_choices(json_t *data, const struct profile *profile)
{
    json_t *events = json_array(), *regions = json_array();
    for (uint32_t i = 0; i < profile->event_count; i++) {
        const struct profile_event *event = &profile->events[i];
        json_array_append_new(events, json_pack("{ss sf sb sb}", "name", event->info.name, "scale",
                                                event->scale, "isTime", event->info.is_time,
                                                "isWall", event->info.is_wall));
    }
    for (uint32_t i = 0; i < profile->region_count; i++)
        json_array_append_new(regions, json_pack("{ss sI}", "name", profile->regions[i].name,
                                                 "parent", (json_int_t)profile->regions[i].parent));
    json_t *activities = json_array();
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        json_array_append_new(
            activities, json_pack("{ss sb}", "name", activity_name(activity), "isWork",
                                  activity_is_work(activity) || activity == ACTIVITY_UNKNOWN));
    row_set(data, "activities", activities);
    row_set(data, "events", events);
    row_set(data, "regions", regions);
}

/* Which changes are significant. The page only shows this, and runs no tests of its own. */
static void add_verdicts(json_t *data, const struct diff *diff)
{
    struct buffer numbers = {0};
    for (uint32_t node = 0; node < diff->profile->node_count; node++)
        buffer_put(&numbers, diff->is_node_real[node]);
    for (uint32_t i = 0; i < diff->profile->function_count; i++) {
        buffer_put(&numbers, diff->self[i].is_real);
        buffer_put(&numbers, diff->total[i].is_real);
    }
    set_numbers(data, "verdicts", &numbers);
}

static json_t *build_data(const struct flame *flame)
{
    const struct profile *profile = flame->profile;
    json_t *data = json_pack("{ss}", "details", flame->details);
    struct cells cells;
    cells_build(&cells, profile, MOST_CELLS);
    if (flame->diff == NULL)
        row_set(data, "overview", overview_build(profile));
    add_choices(data, profile);
    add_lanes(data, profile, cells.lanes);
    add_functions(data, flame);
    add_nodes(data, profile);
    add_cells(data, &cells);
    if (flame->diff != NULL)
        add_verdicts(data, flame->diff);
    cells_clear(&cells);
    return data;
}

/* Without a "<", nothing in a script element can end it or open a comment. */
static int write_without_tags(const char *json, size_t size, void *out)
{
    for (const char *tag; (tag = memchr(json, '<', size)) != NULL; json = tag + 1) {
        fwrite(json, 1, (size_t)(tag - json), out);
        fputs("\\u003c", out);
        size -= (size_t)(tag + 1 - json);
    }
    fwrite(json, 1, size, out);
    return 0;
}

/* Returns what follows the mark. */
static const char *write_until(const char *text, const char *mark, FILE *out)
{
    const char *place = strstr(text, mark);
    fwrite(text, 1, (size_t)(place - text), out);
    return place + strlen(mark);
}

void flame_write_page(const struct flame *flame, FILE *out)
{
    json_auto_t *data = build_data(flame);
    row_set_text(data, "title", flame->title);
    const char *rest = write_until((const char *)page_template, "@DATA@", out);
    json_dump_callback(data, write_without_tags, out, JSON_COMPACT);
    fputs(rest, out);
}
