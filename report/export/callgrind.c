/* Writes the callgrind format: each line's own cost, and that of its calls to each function. */
#include <inttypes.h>
#include <string.h>

#include "base/pair_map.h"
#include "report/export/export.h"
#include "report/profile/sums.h"

/* The cost of a line itself, or of its calls to one function. */
struct cost_row {
    uint32_t function;
    uint32_t frame;
    uint32_t callee; /* 0, the root, for the line itself. */
    uint32_t costs;  /* Which set in `costs`. */
    uint64_t samples;
};

struct callgrind_writer {
    const struct profile *profile;
    FILE *out;
    GArray *rows;
    GArray *costs; /* uint64_t: one for each event in each row. */
    struct pair_map row_ids;
    /* Each name is written once, and by its number after that. */
    GHashTable *file_ids, *module_ids;
    bool *is_function_named;
};

static void add_cost(struct callgrind_writer *writer, uint32_t frame, uint32_t callee,
                     uint32_t event, struct sum cost)
{
    if (!cost.weight)
        return;
    const uint32_t event_count = writer->profile->event_count;
    const uint32_t id = pair_map_intern(&writer->row_ids, frame, callee, writer->rows->len + 1) - 1;
    if (id == writer->rows->len) {
        const struct cost_row row = {writer->profile->frames[frame].function, frame, callee, id, 0};
        g_array_append_val(writer->rows, row);
        g_array_set_size(writer->costs, writer->rows->len * event_count);
    }
    g_array_index(writer->rows, struct cost_row, id).samples += cost.samples;
    g_array_index(writer->costs, uint64_t, id * event_count + event) += cost.weight;
}

/*
 * Readers take the calls into a function for its total. So a call into one that is already on the
 * stack is left out, or recursion would count twice.
 */
static void add_event(struct callgrind_writer *writer, uint32_t event)
{
    const struct profile *profile = writer->profile;
    g_autofree struct sums *sums = sums_by_node(profile, event);
    g_autofree uint32_t *open_until = g_new0(uint32_t, profile->function_count);
    for (uint32_t id = 1; id < profile->node_count; id++) {
        const struct profile_node *node = &profile->nodes[id];
        const uint32_t function = profile->frames[node->frame].function;
        add_cost(writer, node->frame, 0, event, sums[id].self);
        if (id < open_until[function])
            continue;
        open_until[function] = node->end;
        if (node->parent)
            add_cost(writer, profile->nodes[node->parent].frame, function, event, sums[id].total);
    }
}

static int by_place(const void *left, const void *right)
{
    const struct cost_row *a = left, *b = right;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->frame > b->frame) - (a->frame < b->frame);
}

/* Readers skip leading spaces, and take a number with nothing after it for a name given earlier. */
static const char *visible(const char *name)
{
    return name[strspn(name, " ")] ? name : "???";
}

static void put_path(struct callgrind_writer *writer, const char *key, GHashTable *ids,
                     const char *path)
{
    const uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(ids, path));
    if (known) {
        fprintf(writer->out, "%s=(%u)\n", key, known);
        return;
    }
    g_hash_table_insert(ids, (void *)path, GUINT_TO_POINTER(g_hash_table_size(ids) + 1));
    fprintf(writer->out, "%s=(%u) %s\n", key, g_hash_table_size(ids), visible(path));
}

/*
 * Leaves the function's file as the current one. A callee's is not given by "cfl", because
 * callgrind_annotate takes its working directory off every path but that, and so sees two
 * functions.
 */
static void put_function(struct callgrind_writer *writer, uint32_t id, bool is_callee)
{
    const struct profile_function *function = &writer->profile->functions[id];
    put_path(writer, is_callee ? "cob" : "ob", writer->module_ids, function->module);
    put_path(writer, "fl", writer->file_ids, function->file);
    const bool is_new = !writer->is_function_named[id];
    fprintf(writer->out, "%s=(%u)%s%s\n", is_callee ? "cfn" : "fn", id, is_new ? " " : "",
            is_new ? visible(function->name) : "");
    writer->is_function_named[id] = true;
}

static void put_head(const struct profile *profile, FILE *out)
{
    fputs("# callgrind format\nversion: 1\ncreator: prof-sample\n", out);
    if (*profile->runs[0].command)
        fprintf(out, "cmd: %s\n", profile->runs[0].command);
    fputs("positions: line\n", out);
    g_autoptr(GString) words = g_string_new(NULL);
    for (uint32_t i = 0; i < profile->event_count; i++) {
        const struct profile_event *event = &profile->events[i];
        g_autofree char *word = g_strcanon(g_strdup(visible(event->info.name)),
                                           G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
        fprintf(out, "event: %s : %s (%s)\n", word, event->info.name, export_unit(event));
        g_string_append_printf(words, " %s", word);
    }
    fprintf(out, "events:%s\n", words->str);
}

static void put_rows(struct callgrind_writer *writer)
{
    const struct profile *profile = writer->profile;
    const char *file = "";
    for (guint i = 0; i < writer->rows->len; i++) {
        const struct cost_row *row = &g_array_index(writer->rows, struct cost_row, i);
        const struct profile_frame *frame = &profile->frames[row->frame];
        const struct profile_function *function = &profile->functions[row->function];
        if (i == 0 || row[-1].function != row->function) {
            putc('\n', writer->out);
            put_function(writer, row->function, false);
            file = function->file;
        }
        const char *line_file = *frame->file ? frame->file : function->file;
        if (strcmp(line_file, file) != 0)
            put_path(writer, "fi", writer->file_ids, file = line_file);
        if (row->callee) {
            put_function(writer, row->callee, true);
            if (strcmp(profile->functions[row->callee].file, file) != 0)
                put_path(writer, "fl", writer->file_ids, file);
            /* Sampling does not count calls, and readers need a number above 0. */
            fprintf(writer->out, "calls=%" PRIu64 " %u\n", MAX(row->samples, 1),
                    profile->functions[row->callee].first_line);
        }
        fprintf(writer->out, "%u", frame->line);
        for (uint32_t event = 0; event < profile->event_count; event++)
            fprintf(
                writer->out, " %" PRIu64,
                g_array_index(writer->costs, uint64_t, row->costs * profile->event_count + event));
        putc('\n', writer->out);
    }
}

void export_callgrind(const struct profile *profile, FILE *out)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct cost_row));
    g_autoptr(GArray) costs = g_array_new(false, true, sizeof(uint64_t));
    g_autoptr(GHashTable) file_ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) module_ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree bool *is_function_named = g_new0(bool, profile->function_count);
    struct callgrind_writer writer = {profile, out,      rows,       costs,
                                      {0},     file_ids, module_ids, is_function_named};
    for (uint32_t event = 0; event < profile->event_count; event++)
        add_event(&writer, event);
    pair_map_clear(&writer.row_ids);
    g_array_sort(rows, by_place);

    put_head(profile, out);
    put_rows(&writer);
    fputs("\ntotals:", out);
    for (uint32_t event = 0; event < profile->event_count; event++)
        fprintf(out, " %" PRIu64, profile->events[event].weight);
    putc('\n', out);
}
