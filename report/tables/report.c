#include "report/tables/report.h"

#include "base/error.h"
#include "base/text.h"
#include "report/parallel/activities.h"
#include "report/parallel/blame.h"
#include "report/parallel/efficiency.h"
#include "report/tables/overview.h"
#include "report/tables/regions.h"

void report_prepare(const struct report *report, struct profile_request *request)
{
    const enum grouping grouping = report->view == REPORT_FLAT ? report->grouping : BY_FUNCTION;
    request->with_lines = grouping == BY_LINE || grouping == BY_FILE;
    request->with_samples = report->blames;
    request->merge_threads = report->view != REPORT_USUAL && report->view != REPORT_ACTIVITIES &&
                             !report->blames && grouping != BY_THREAD && grouping != BY_PROCESS &&
                             (report->view != REPORT_BALANCE || report->unit_kind == UNIT_RANK);
}

/* Each section adds its member to the JSON and, unless that is all that is wanted, prints it. */
struct report_output {
    const struct report *report;
    const struct profile *profile;
    json_t *json;
    FILE *out; /* NULL for JSON. */
};

static void print_table(const struct report_output *output, struct table *table, size_t left_out)
{
    fputc('\n', output->out);
    table_print(table, output->out);
    table_free(table);
    row_print_excess(left_out, output->out);
}

static void add_flat(const struct report_output *output, enum grouping grouping)
{
    const struct view_options *options = &output->report->options;
    size_t left_out;
    json_t *rows = flat_build(output->profile, grouping, options, &left_out);
    if (output->out != NULL)
        print_table(output, flat_table(output->profile, grouping, options, rows), left_out);
    g_autofree char *key =
        g_strconcat(flat_grouping_name(grouping), grouping == BY_PROCESS ? "es" : "s", NULL);
    row_set(output->json, key, rows);
}

static void add_calls(const struct report_output *output, const bool *roots)
{
    const struct report *report = output->report;
    /* To count the rest would be to build it. One row more tells whether there is any. */
    struct view_options options = report->options;
    options.limit += options.limit > 0;
    json_t *rows = calls_build(output->profile, report->direction, roots, &options);
    const bool is_cut = options.limit > 0 && json_array_remove(rows, options.limit - 1) == 0;
    if (output->out != NULL) {
        print_table(output, calls_table(output->profile, report->direction, rows), 0);
        fputs(is_cut ? "... and more; --limit 0 shows all\n" : "", output->out);
    }
    row_set(output->json, "tree", rows);
}

static void print_regions(const struct report_output *output)
{
    size_t left_out;
    struct table *table = regions_table(output->profile, output->report->region_limit, &left_out);
    if (table != NULL)
        print_table(output, table, left_out);
}

/* Every document has the regions. They may be millions, so they are streamed. */
static void print_document(const struct report_output *output, FILE *out)
{
    fputs("{\n  \"regions\": ", out);
    regions_print_json(output->profile, output->report->region_limit, out);
    fputc(',', out);
    print_json_members(output->json, out);
    fputs("}\n", out);
}

static void add_balance(const struct report_output *output, enum unit_kind kind)
{
    const struct report *report = output->report;
    json_t *balance = balance_build(output->profile, kind, &report->options, report->region_limit);
    if (output->out != NULL) {
        fputc('\n', output->out);
        balance_print(output->profile, balance, &report->options, output->out);
    }
    row_set(output->json, "balance", balance);
}

/* Each rank's and thread's follow, where there are several. */
static void add_activities(const struct report_output *output)
{
    const struct profile *profile = output->profile;
    json_t *rows = activities_build(profile);
    if (output->out != NULL)
        print_table(output, activities_table(profile, rows), 0);
    static const enum unit_kind kinds[] = {UNIT_RANK, UNIT_THREAD};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        size_t left_out;
        json_t *units =
            activities_by_unit(profile, kinds[i], output->report->options.limit, &left_out);
        if (output->out != NULL && json_array_size(units) + left_out > 1)
            print_table(output, activities_unit_table(profile, kinds[i], rows, units), left_out);
        row_set(output->json, kinds[i] == UNIT_RANK ? "ranks" : "threads", units);
    }
    row_set(output->json, "activities", rows);
}

static void print_efficiency_by_region(const struct report_output *output)
{
    struct table *table = efficiency_region_table(json_object_get(output->json, "efficiency"),
                                                  output->report->region_limit);
    if (table != NULL)
        print_table(output, table, 0);
}

static void add_blame(const struct report_output *output)
{
    const struct profile_event *waiting = &output->profile->events[0];
    row_set(output->json, "blamed_seconds", row_weight(waiting, (double)waiting->weight));
    g_autofree char *total = profile_format_weight(waiting, (double)waiting->weight);
    if (output->out != NULL)
        fprintf(output->out, "\nWhat ran while others waited, for %s in all.\n", total);
}

static bool has_ranks(const struct profile *profile)
{
    g_autoptr(Units) ranks = units_new(profile, UNIT_RANK);
    return ranks->count > 1 && ranks->rank[ranks->count - 1] != NO_RANK;
}

static bool check(const struct report *report, const struct profile *profile, bool *roots,
                  GError **error)
{
    if ((report->view == REPORT_FLAT || report->view == REPORT_CALLS ||
         report->view == REPORT_ACTIVITIES) &&
        profile->event_count == 0)
        return fail(error,
                    "%s has region times but no samples\nPlain `prof-sample report` shows them.",
                    profile->runs[0].path);
    if (report->view == REPORT_REGIONS && profile->region_count == 1 && !report->as_json)
        return fail(
            error,
            "the program marked no regions\nSee prof-sample(3) for PROF_BEGIN and PROF_END.");
    if (report->view == REPORT_CALLS && report->function != NULL &&
        profile_match_functions(profile, report->function, roots) == 0)
        return profile_no_match(report->function, error);
    return true;
}

bool report_write(const struct report *report, struct profile *profile, FILE *out, GError **error)
{
    g_autofree bool *roots = g_new0(bool, profile->function_count);
    if (!check(report, profile, roots, error) || (report->blames && !blame_check(profile, error)))
        return false;
    json_auto_t *json = overview_build(profile);
    const struct report_output output = {report, profile, json, report->as_json ? NULL : out};
    if (!report->as_json)
        overview_print(profile, json, out);
    if (report->blames) {
        blame_apply(profile);
        add_blame(&output);
    }

    const bool is_usual = report->view == REPORT_USUAL;
    if (report->view == REPORT_FLAT || (is_usual && profile->event_count > 0))
        add_flat(&output, is_usual ? BY_FUNCTION : report->grouping);
    if (report->view == REPORT_CALLS)
        add_calls(&output, report->function != NULL ? roots : NULL);
    if ((report->view == REPORT_REGIONS || is_usual) && !report->as_json)
        print_regions(&output);
    if (report->view == REPORT_ACTIVITIES)
        add_activities(&output);
    if ((report->view == REPORT_ACTIVITIES || is_usual) && !report->as_json)
        print_efficiency_by_region(&output);
    if (report->view == REPORT_BALANCE)
        add_balance(&output, report->unit_kind);
    else if (is_usual && has_ranks(profile))
        add_balance(&output, UNIT_RANK);

    if (report->as_json)
        print_document(&output, out);
    return true;
}
