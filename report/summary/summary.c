#include "report/summary/summary.h"

#include <string.h>

#include "base/text.h"
#include "report/tables/flat.h"
#include "report/tables/overview.h"
#include "report/tables/regions.h"

enum {
    FUNCTION_ROWS = 8,
    REGION_ROWS = 6,
    CALLER_COUNT = 4,
    PIPE_WIDTH = 100,
    FEW_SAMPLES = 20,
    GOOD_EFFICIENCY_PERCENT = 90,
    LONG_WAIT_NS = 200 * 1000 * 1000,
};

static void print_table(struct table *table, FILE *out)
{
    table_limit_width(table, PIPE_WIDTH);
    fputc('\n', out);
    table_print(table, out);
    table_free(table);
}

/*
 * The top of a list by total share is _start, main and other frames that only pass the time on.
 * What tells the user something is the callers where it divides. Returns, for each function,
 * whether over 5% of the weight is in its callees other than the heaviest.
 */
static bool *find_branching_callers(const struct profile *profile, const struct sums *by_node)
{
    g_autofree uint64_t *heaviest_child = g_new0(uint64_t, profile->node_count);
    g_autofree uint64_t *in_lighter_callees = g_new0(uint64_t, profile->function_count);
    bool *is_branching = g_new0(bool, profile->function_count);
    for (uint32_t node = profile->node_count - 1; node > 0; node--) {
        const uint32_t function = profile->frames[profile->nodes[node].frame].function;
        const struct sums *sums = &by_node[node];
        uint64_t *heaviest = &heaviest_child[profile->nodes[node].parent];
        *heaviest = MAX(*heaviest, sums->total.weight);
        in_lighter_callees[function] +=
            sums->total.weight - sums->self.weight - heaviest_child[node];
        is_branching[function] = profile->functions[function].kind == FUNCTION_CODE &&
                                 in_lighter_callees[function] > profile->events[0].weight / 20;
    }
    return is_branching;
}

static void print_callers(const struct profile *profile, FILE *out)
{
    enum {
        LONGEST_NAME = 40
    };
    g_autofree struct sums *by_node = sums_by_node(profile, 0);
    g_autofree struct sums *sums = sums_by_function(profile, by_node);
    g_autofree bool *is_branching = find_branching_callers(profile, by_node);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int shown = 0; shown < CALLER_COUNT; shown++) {
        uint32_t best = 0;
        for (uint32_t id = 1; id < profile->function_count; id++)
            if (is_branching[id] && (best == 0 || sums[id].total.weight > sums[best].total.weight))
                best = id;
        if (best == 0)
            break;
        is_branching[best] = false;
        const char *name = profile->functions[best].name;
        const long excess = g_utf8_strlen(name, -1) - LONGEST_NAME;
        g_string_append_printf(line, "%s%s%s %.1f%%", shown > 0 ? ", " : "", excess > 0 ? ".." : "",
                               g_utf8_offset_to_pointer(name, MAX(excess, 0)),
                               sums_percent(sums[best].total.weight, profile->events[0].weight));
    }
    if (line->len > 0)
        overview_print_line(out, "by total", line->str);
}

static void print_functions(const struct profile *profile, FILE *out)
{
    const struct view_options options = {.limit = FUNCTION_ROWS};
    size_t left_out;
    json_auto_t *rows = flat_build(profile, BY_FUNCTION, &options, &left_out);
    for (size_t count; (count = json_array_size(rows)) > 0 &&
                       row_get(json_array_get(rows, count - 1), "self") == 0;)
        json_array_remove(rows, count - 1);
    print_table(flat_table(profile, BY_FUNCTION, &options, rows), out);
}

static const char *remedy_for(enum marker marker)
{
    switch (marker) {
    case MARKER_KERNEL:
        return "--source timer gives that time its stacks";
    case MARKER_LOST:
    case MARKER_THROTTLED:
        return "sample more slowly, with -F HZ";
    case MARKER_UNARMED:
        return "a higher `ulimit -l` lets more threads have a counter";
    case MARKER_NOT_COUNTED:
        return "end the other users of the hardware counters, or use -e cpu-time";
    case MARKER_PREEMPTED:
        return "run where a processor is free";
    case MARKER_UNPROFILED:
        return "if threads end within a period, sample faster with -F HZ; a seccomp filter can "
               "also keep the sampler out";
    default:
        return "for threads and processes that end within a period, sample faster with -F HZ";
    }
}

/* To run for longer helps only if the run was short. Free the result with g_free(). */
static char *explain_few_samples(const struct profile *profile, const json_t *overview)
{
    const json_t *event = json_array_get(json_object_get(overview, "events"), 0);
    const json_t *remainders = json_object_get(event, "remainders");
    enum marker largest = MARKER_FIRST_REMAINDER;
    for (enum marker marker = largest; marker < MARKER_COUNT; marker++)
        if (row_get(remainders, overview_remainder_key(marker)) >
            row_get(remainders, overview_remainder_key(largest)))
            largest = marker;
    if (row_get(event, "total") > FEW_SAMPLES * row_get(event, "threshold") &&
        row_get(event, "not_sampled") > row_get(event, "total") / 2)
        return g_strdup_printf("too few samples to go by, since most is %s: %s",
                               profile_marker_name(largest), remedy_for(largest));
    const bool has_waited = profile->elapsed_ns > LONG_WAIT_NS + 10 * profile->cpu_ns &&
                            profile->runs[0].totals.paused_ns == 0 && profile->event_count > 0 &&
                            !profile->events[0].info.is_wall;
    return g_strconcat("too few samples to go by: ",
                       has_waited ? "the program mostly waited, and -e wall shows where"
                                  : "run for longer, or sample faster with -F HZ",
                       NULL);
}

char *summary_path_argument(const char *path)
{
    if (strcmp(path, DEFAULT_RECORDING) == 0)
        return g_strdup("");
    g_autofree char *word = text_shell_word(path);
    return g_strconcat(path[0] == '-' ? " ./" : " ", word, NULL);
}

static void print_next(const char *path, bool has_waited, FILE *out)
{
    g_autofree char *argument = summary_path_argument(path);
    g_autofree char *program = text_own_command();
    /* Not wrapped, so that each can be copied. */
    overview_print_label(out, "next");
    fprintf(out, "%s report%s\n", program, argument);
    if (has_waited) {
        overview_print_label(out, "");
        fprintf(out, "%s report --blame%s\n", program, argument);
    }
    overview_print_label(out, "");
    fprintf(out, "%s flame -o flame.html%s\n", program, argument);
}

bool summary_print_file(const char *path, FILE *out, GError **error)
{
    const struct profile_request request = {0};
    g_autofree char *file = g_strconcat(strcmp(path, "-") == 0 ? "./" : "", path, NULL);
    g_autoptr(Profile) profile = profile_load((const char *[]){file, NULL}, &request, error);
    if (profile == NULL)
        return false;
    json_auto_t *overview = overview_build(profile);
    fputc('\n', out);
    overview_print(profile, overview, out);
    for (uint32_t i = 0; i < profile->warnings->len; i++)
        overview_print_line(out, "warning", profile->warnings->pdata[i]);

    const uint64_t samples = profile->event_count > 0 ? profile->events[0].samples : 0;
    if (samples > 0)
        print_functions(profile, out);
    size_t left_out;
    struct table *regions = regions_table(profile, REGION_ROWS, &left_out);
    if (regions != NULL)
        print_table(regions, out);
    if (left_out > 0)
        fprintf(out, "... and %zu more regions\n", left_out);
    fputc('\n', out);
    if (samples >= FEW_SAMPLES) {
        print_callers(profile, out);
    } else {
        g_autofree char *note = explain_few_samples(profile, overview);
        overview_print_line(out, "note", note);
    }
    if (!g_str_has_prefix(path, "/proc/self/fd/"))
        print_next(path,
                   row_get(json_object_get(overview, "efficiency"), "parallel_percent") <
                       GOOD_EFFICIENCY_PERCENT,
                   out);
    return true;
}
