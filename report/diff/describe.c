/* A comparison as JSON, and as text printed from that. */

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "report/diff/diff.h"
#include "report/tables/overview.h"

static const char *const side_names[SIDE_COUNT] = {"before", "after"};

enum {
    OTHER_MEASURE_ROWS = 10
};

char *diff_format_change(double before, double after)
{
    if (before == 0 || after == 0)
        return g_strdup(before == after ? "-" : before == 0 ? "new" : "gone");
    return g_strdup_printf("%+.1f%%", 100 * (after / before - 1));
}

/* The growth that was tested: beyond that of the typical function, unless the whole changed. */
static double excess(const struct diff *diff, const struct change *change)
{
    return change->amount[AFTER] -
           change->amount[BEFORE] * (diff->whole.is_real ? 1 : diff->common_ratio);
}

static const char *verdict(const struct diff *diff, const struct change *change)
{
    if (!change->is_real)
        return "noise";
    if (change->amount[BEFORE] == 0 || change->amount[AFTER] == 0)
        return change->amount[BEFORE] == 0 ? "new" : "gone";
    return excess(diff, change) > 0 ? "grew" : "shrank";
}

static json_t *describe_change(const struct diff *diff, const struct change *change)
{
    const double *amount = change->amount;
    return json_pack("{sf sf sf so sf sf sf sb ss}", "before", amount[BEFORE], "after",
                     amount[AFTER], "change", amount[AFTER] - amount[BEFORE], "change_percent",
                     row_number(100 * (amount[AFTER] / amount[BEFORE] - 1)), "before_percent",
                     change->percent[BEFORE], "after_percent", change->percent[AFTER], "p_value",
                     change->p_value, "significant", change->is_real, "verdict",
                     verdict(diff, change));
}

static json_t *describe_side(const struct diff *diff, enum side side)
{
    const struct profile_run *run =
        &diff->profile->runs[side == BEFORE ? 0 : diff->run_count[BEFORE]];
    g_autofree char *path = text_printable(diff->options.paths[side]);
    json_t *row = json_pack("{ss ss}", "path", path, "command", run->command);
    row_set_count(row, "runs", diff->run_count[side]);
    row_set_count(row, "samples", diff->profile->events[side].samples);
    return row;
}

struct ranked_function {
    uint32_t function;
    int significance; /* 2 if real in the measure that sorts, 1 if in the other. */
    double size;
    double amount;
    const char *name;
};

static int by_importance(const void *left, const void *right)
{
    const struct ranked_function *a = left, *b = right;
    if (a->significance != b->significance)
        return b->significance - a->significance;
    if (a->size != b->size)
        return a->size < b->size ? 1 : -1;
    return a->amount != b->amount ? (a->amount < b->amount ? 1 : -1) : strcmp(a->name, b->name);
}

static GArray *rank_functions(const struct diff *diff, bool by_total)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(struct ranked_function));
    for (uint32_t i = 1; i < diff->profile->function_count; i++) {
        const struct change *first = by_total ? &diff->total[i] : &diff->self[i];
        const struct change *second = by_total ? &diff->self[i] : &diff->total[i];
        const struct change *shown = second->is_real && !first->is_real ? second : first;
        /*
         * main() and its like hold all of every change, and so point to none. A change in total
         * share therefore ranks lower the more of the run its function holds.
         */
        const double outside = shown == &diff->total[i]
                                   ? 1 - fmin(shown->percent[BEFORE], shown->percent[AFTER]) / 100
                                   : 1;
        const struct ranked_function ranked = {
            i, first->is_real ? 2 : second->is_real,
            fabs(shown->amount[AFTER] - shown->amount[BEFORE]) * outside, first->amount[AFTER],
            diff->profile->functions[i].name};
        g_array_append_val(order, ranked);
    }
    g_array_sort(order, by_importance);
    return order;
}

json_t *diff_describe(const struct diff *diff, bool by_total, size_t limit)
{
    const struct recording_event *event = &diff->profile->events[BEFORE].info;
    json_t *description =
        json_pack("{ss ss}", "event", event->name, "unit", event->is_time ? "seconds" : "count");
    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        row_set(description, side_names[side], describe_side(diff, side));
    row_set(description, "whole", describe_change(diff, &diff->whole));
    row_set(description, "assumed_drift_percent",
            row_number(diff->is_drift_measured ? NAN : diff->options.drift_percent));
    row_set(description, "page_fault_shift_seconds", row_number(diff->fault_shift));
    row_set(description, "common_change_percent", row_number(100 * (diff->common_ratio - 1)));

    g_autoptr(GArray) order = rank_functions(diff, by_total);
    json_t *rows = json_array();
    size_t real_count = 0, counts[2] = {0};
    for (uint32_t i = 0; i < order->len; i++) {
        const struct ranked_function *ranked = &g_array_index(order, struct ranked_function, i);
        real_count += ranked->significance > 0;
        const bool is_other = ranked->significance == 1;
        if (limit > 0 && counts[is_other]++ >= (is_other ? MIN(limit, OTHER_MEASURE_ROWS) : limit))
            continue;
        json_t *row = row_for_function(&diff->profile->functions[ranked->function]);
        row_set(row, "significant", json_boolean(ranked->significance > 0));
        row_set(row, "self", describe_change(diff, &diff->self[ranked->function]));
        row_set(row, "total", describe_change(diff, &diff->total[ranked->function]));
        json_array_append_new(rows, row);
    }
    row_set(description, "significant", json_boolean(diff->whole.is_real || real_count > 0));
    row_set_count(description, "significant_count", real_count);
    row_set_count(description, "function_count", order->len);
    row_set(description, "functions", rows);
    return description;
}

static void print_line(FILE *out, const char *label, char *text)
{
    overview_print_line(out, label, text);
    g_free(text);
}

static char *describe_whole(const struct diff *diff, const json_t *whole)
{
    g_autofree char *change = diff_format_change(row_get(whole, "before"), row_get(whole, "after"));
    return g_strconcat(change, ": ",
                       diff->options.only_shares ? "not tested, since only shares are compared"
                       : diff->whole.is_real     ? "a real change"
                                                 : "within noise",
                       NULL);
}

static char *describe_noise(const struct diff *diff)
{
    if (diff->is_drift_measured)
        return g_strdup("measured from the spread of the runs");
    return g_strdup_printf("sampling, and an assumed drift of %g%% from run to run; to measure it, "
                           "compare directories of 3 or more runs",
                           diff->options.drift_percent);
}

void diff_print_overview(const struct diff *diff, const json_t *description, FILE *out)
{
    const json_t *whole = json_object_get(description, "whole");
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct profile_event *event = &diff->profile->events[side];
        const json_t *row = json_object_get(description, side_names[side]);
        g_autofree char *amount = row_format(event, row_get(whole, side_names[side]));
        GString *line = g_string_new(NULL);
        g_string_printf(line, "%s %s", amount, event->info.name);
        if (diff->run_count[side] > 1)
            g_string_append_printf(line, ", the mean of %u runs", diff->run_count[side]);
        if (strcmp(event->info.source, "folded") != 0)
            g_string_append_printf(line, ", %.0f samples", row_get(row, "samples"));
        g_string_append_printf(line, "  (%s)", row_text(row, "path"));
        print_line(out, side_names[side], g_string_free(line, FALSE));
    }
    print_line(out, "whole", describe_whole(diff, whole));
    const double real_count = row_get(description, "significant_count");
    print_line(out, "functions",
               real_count == 0 ? g_strdup("every change is within noise")
                               : g_strdup_printf("%.0f of %.0f really changed", real_count,
                                                 row_get(description, "function_count")));
    print_line(out, "noise", describe_noise(diff));
    if (fabs(diff->fault_shift) > diff->whole.amount[BEFORE] / 100) {
        g_autofree char *shift = text_seconds(fabs(diff->fault_shift));
        print_line(out, "",
                   g_strdup_printf("system time %s by %s, which page faults alone can do from run "
                                   "to run; so much %s is discounted",
                                   diff->fault_shift > 0 ? "rose" : "fell", shift,
                                   diff->fault_shift > 0 ? "growth" : "gain"));
    }
}

static struct table *new_table(const char *measure)
{
    struct table *table = table_new();
    table_column(table, TABLE_LEFT, measure);
    const char *const headings[] = {"before", "after", "change", "", "share", "after"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        table_column(table, TABLE_RIGHT, headings[i]);
    table_column(table, TABLE_NAME, "function");
    table_column(table, TABLE_NOTE, "module");
    return table;
}

static void add_row(struct table *table, const struct profile_event *event, const json_t *row,
                    const json_t *change)
{
    const double before = row_get(change, "before"), after = row_get(change, "after");
    g_autofree char *difference = row_format(event, after - before);
    table_cell(table, "%s", row_text(change, "verdict"));
    table_cell_take(table, row_format(event, before));
    table_cell_take(table, row_format(event, after));
    table_cell(table, "%s%s", after > before ? "+" : "", difference);
    table_cell_take(table,
                    before > 0 && after > 0 ? diff_format_change(before, after) : g_strdup(""));
    table_cell(table, "%.1f%%", row_get(change, "before_percent"));
    table_cell(table, "%.1f%%", row_get(change, "after_percent"));
    table_cell(table, "%s", row_text(row, "name"));
    table_cell(table, "%s", row_base_name(row_text(row, "module")));
}

static bool is_significant(const json_t *change)
{
    return json_is_true(json_object_get(change, "significant"));
}

/* Changes that show only in the other measure get a second table. */
void diff_print_tables(const struct diff *diff, const json_t *description, bool by_total, FILE *out)
{
    const char *const measures[] = {by_total ? "total" : "self", by_total ? "self" : "total"};
    const json_t *rows = json_object_get(description, "functions");
    for (size_t which = 0; which < G_N_ELEMENTS(measures); which++) {
        g_autoptr(Table) table = new_table(measures[which]);
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            const json_t *change = json_object_get(row, measures[which]);
            const bool is_other =
                is_significant(row) && !is_significant(json_object_get(row, measures[0]));
            if (is_other == which && row_get(change, "before") + row_get(change, "after") > 0) {
                add_row(table, &diff->profile->events[BEFORE], row, change);
                count++;
            }
        }
        if (count > 0) {
            fputc('\n', out);
            table_print(table, out);
        }
    }
    if (json_array_size(rows) < row_count(description, "function_count"))
        fputs("... and more; --limit 0 shows all\n", out);
}
