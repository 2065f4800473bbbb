/* `prof-sample bench throttle` runs a sweep of thresholds, and advises on a rate. */

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/error.h"
#include "base/json_table.h"
#include "base/message.h"
#include "base/proc.h"
#include "base/quantity.h"
#include "base/text.h"
#include "src/commands/bench.h"
#include "src/commands/common/measure_options.h"
#include "src/record/session/spawn.h"
#include "src/sweep/plot.h"
#include "src/sweep/sweep.h"

enum {
    OPTION_SOURCE = 0x200,
    OPTION_HANDLER,
    OPTION_THREADS,
    OPTION_DEPTH,
    OPTION_TIME,
    OPTION_PLOT,
};
enum {
    DEFAULT_SECONDS = 45,
    QUICK_SECONDS = 10,
    DEFAULT_DEPTH = 20,
    MOST_ADVISED_THROTTLE = 10,
};
static const char RATE_LIMIT[] = "kernel/perf_event_max_sample_rate";

struct bench_throttle_options {
    struct measure_options measure;
    struct sweep sweep;
    const char *event, *plot;
    bool sources[SOURCE_COUNT], all_sources;
};

static const struct argp_option OPTIONS[] = {
    {"event", 'e', "EVENT[@THRESHOLD]", 0, "The event, and one threshold in place of a sweep.", 0},
    {"source", OPTION_SOURCE, "SOURCE,...", 0, "auto, papi, perf, timer; or all, side by side.", 0},
    {"handler", OPTION_HANDLER, "KIND", 0, "full captures stacks (the default); empty does not.",
     0},
    {"threads", OPTION_THREADS, "N", 0, "Threads that do the built-in work (1).", 0},
    {"depth", OPTION_DEPTH, "N", 0, "Frames above the built-in work (20).", 0},
    {"time", OPTION_TIME, "TIME", 0, "How long to measure in all (45 s; with --quick, 10 s).", 0},
    {"plot", OPTION_PLOT, "FILE.svg", 0, "Also draw the result.", 0},
    {0},
};

static void parse_sources(const struct argp_state *state, struct bench_throttle_options *options,
                          const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name != NULL; name++) {
        enum source_id source = SOURCE_NONE;
        while (source < SOURCE_COUNT &&
               g_ascii_strcasecmp(g_strstrip(*name), source_name(source)) != 0)
            source++;
        if (source < SOURCE_COUNT)
            options->sources[source] = true;
        else if (g_ascii_strcasecmp(*name, "all") == 0)
            options->all_sources = true;
        else
            argp_error(state, "--source takes auto, papi, perf, timer or all, not '%s'", *name);
    }
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct bench_throttle_options *options = state->input;
    struct workload *workload = &options->sweep.workload;
    uint64_t ns = 0;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->measure;
        break;
    case 'e':
        if (options->event != NULL || strchr(argument, ',') != NULL)
            argp_error(state, "a sweep is for one event; run it once for each");
        if (g_ascii_strncasecmp(argument, WALL_EVENT, strlen(WALL_EVENT)) == 0)
            argp_error(state, "the interrupts of %s are those of cpu-time; use that", WALL_EVENT);
        options->event = argument;
        options->sweep.has_one_threshold = strchr(argument, '@') != NULL;
        break;
    case OPTION_SOURCE:
        parse_sources(state, options, argument);
        break;
    case OPTION_HANDLER:
        workload->has_empty_handler = g_ascii_strcasecmp(argument, "empty") == 0;
        if (!workload->has_empty_handler && g_ascii_strcasecmp(argument, "full") != 0)
            argp_error(state, "--handler takes full or empty, not '%s'", argument);
        break;
    case OPTION_THREADS:
        workload->setup.threads =
            argument_number(state, "--threads", argument, 1, SLICES_MOST_THREADS);
        break;
    case OPTION_DEPTH:
        workload->setup.depth = argument_number(state, "--depth", argument, 0, SLICES_MOST_DEPTH);
        break;
    case OPTION_TIME:
        if (!quantity_parse_time(argument, 1000000000, &ns) || ns == 0)
            argp_error(state, "--time takes a time, such as 30 or 5min, not '%s'", argument);
        options->sweep.seconds = (double)ns / 1e9;
        break;
    case OPTION_PLOT:
        options->plot = argument;
        break;
    case ARGP_KEY_ARG:
        workload->argv = &state->argv[state->next - 1];
        state->next = state->argc;
        if (workload->setup.threads != 1 || workload->setup.depth != DEFAULT_DEPTH)
            argp_error(state, "--threads and --depth shape the built-in work, not a command");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/*
 * Makes a plan for each source asked for, and returns how many, or 0 on failure. The event is
 * chosen first, so that every source gets the same one.
 */
static size_t make_plans(const struct bench_throttle_options *options, struct plan *plans,
                         GError **error)
{
    struct request request = {{options->event}, options->event != NULL, .unguarded = true};
    const char *program = options->sweep.workload.program;
    struct plan usual;
    if (options->event == NULL && !options->sources[SOURCE_TIMER]) {
        if (!plan_make(&request, program, &usual, error))
            return 0;
        request.events[request.event_count++] = usual.events[0].event.name;
    } else if (options->event == NULL) {
        request.events[request.event_count++] = "cpu-time";
    }
    size_t count = 0;
    for (request.source = SOURCE_NONE + 1; request.source < SOURCE_COUNT; request.source++) {
        if (options->all_sources)
            count += plan_make(&request, program, &plans[count], NULL);
        else if (options->sources[request.source] &&
                 !plan_make(&request, program, &plans[count++], error))
            return 0;
    }
    request.source = SOURCE_NONE;
    return count != 0 ? count : plan_make(&request, program, plans, error);
}

static char *format_threshold(const json_t *result, uint64_t threshold)
{
    static const char *const units[2][4] = {{"", "k", "M", "G"}, {"ns", "us", "ms", "s"}};
    size_t unit = 0;
    for (; unit < 3 && threshold % 1000 == 0; unit++)
        threshold /= 1000;
    return g_strdup_printf("%" PRIu64 "%s", threshold,
                           units[strcmp(row_text(result, "threshold_unit"), "count") != 0][unit]);
}

/*
 * Recommends the row with the most interrupts a second, among those with under `limit` percent of
 * overhead and little throttling.
 */
static json_t *advise(const json_t *result, int limit)
{
    const json_t *best = NULL, *row;
    size_t index;
    json_array_foreach(json_object_get(result, "rows"), index, row)
    {
        if (row_get(row, "overhead_percent") < limit &&
            row_get(row, "throttle_percent") - row_get(row, "throttle_percent_margin") <
                MOST_ADVISED_THROTTLE &&
            !(row_get(row, "interrupts_per_second") <= row_get(best, "interrupts_per_second")))
            best = row;
    }
    json_t *advice = json_pack("{si}", "overhead_under_percent", limit);
    row_set_number(advice, "interrupts_per_second", row_get(best, "interrupts_per_second"));
    row_set(advice, "threshold",
            best != NULL ? json_incref(json_object_get(best, "threshold")) : json_null());
    row_set(
        advice, "certain",
        json_boolean(row_get(best, "overhead_percent") + row_get(best, "overhead_percent_margin") <
                     limit));
    g_autofree char *threshold = format_threshold(result, row_count(best, "threshold"));
    row_take_text(advice, "options",
                  best != NULL ? g_strdup_printf("--source %s -e %s@%s", row_text(best, "source"),
                                                 row_text(result, "event"), threshold)
                               : NULL);
    return advice;
}

static void print_text(const json_t *result)
{
    static const struct json_column columns[] = {
        {"source", "source", COLUMN_TEXT},
        {"threshold", "threshold", COLUMN_COUNT},
        {"work/s", "work_per_second", COLUMN_COUNT},
        {"interrupts/s", "interrupts_per_second", COLUMN_COUNT},
        {"overhead", "overhead_percent", COLUMN_PERCENT},
        {"", "overhead_percent_margin", COLUMN_MARGIN},
        {"throttle", "throttle_percent", COLUMN_PERCENT},
        {"", "throttle_percent_margin", COLUMN_MARGIN},
        {"per sample", "seconds_per_sample", COLUMN_SECONDS},
        {"kernel throttles", "kernel_throttle_records", COLUMN_COUNT},
        {"", "note", COLUMN_TEXT},
        {0},
    };
    g_autofree char *baseline = text_count(row_get(result, "baseline_work_per_second"));
    printf("%s, %s handler, on %s: %s work/s a thread with no interrupts\n\n",
           row_text(result, "event"), row_text(result, "handler"), row_text(result, "workload"),
           baseline);
    json_t *rows = json_object_get(result, "rows"), *row;
    size_t index;
    json_array_foreach(rows, index, row)
    {
        row_take_text(row, "threshold", format_threshold(result, row_count(row, "threshold")));
        row_set_number(row, "interrupts_per_second", round(row_get(row, "interrupts_per_second")));
        if (!json_is_true(json_object_get(row, "steady")))
            row_set_text(row, "note",
                         json_is_true(json_object_get(row, "stalled")) ? "stalled" : "unsteady");
    }
    json_table_print(rows, columns, stdout);
    putchar('\n');
    json_array_foreach(json_object_get(result, "advice"), index, row)
    {
        printf("Under %d%% overhead: ", (int)row_count(row, "overhead_under_percent"));
        if (*row_text(row, "options") == '\0')
            puts("none of these");
        else
            printf("%.0f interrupts a second, with %s%s\n", row_get(row, "interrupts_per_second"),
                   row_text(row, "options"),
                   json_is_true(json_object_get(row, "certain")) ? "" : " (within the noise)");
    }
}

static bool check_plot_path(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (!g_str_has_suffix(lower, ".svg"))
        return fail(error, "--plot writes SVG, so its file's name has to end in .svg, unlike %s",
                    path);
    return access(folder, W_OK) == 0 ||
           fail(error, "cannot write %s: %s.\nName another file.", path, g_strerror(errno));
}

static json_t *measure(struct bench_throttle_options *options, GError **error)
{
    struct plan plans[SOURCE_COUNT];
    struct sweep sweep = options->sweep;
    sweep.plans = plans;
    if ((options->plot != NULL && !check_plot_path(options->plot, error)) ||
        (sweep.plan_count = make_plans(options, plans, error)) == 0)
        return NULL;
    if (sweep.seconds == 0)
        sweep.seconds = options->measure.quick ? QUICK_SECONDS : DEFAULT_SECONDS;
    const long limit = proc_sysctl(RATE_LIMIT, 0);
    json_t *result = sweep_run(&sweep, error);
    progress_end();
    if (proc_sysctl(RATE_LIMIT, 0) < limit)
        print_message(
            "the kernel found interrupts slow, and lowered its limit for everyone to %ld.\n"
            "To restore it, have root run: sysctl kernel.perf_event_max_sample_rate=%ld",
            proc_sysctl(RATE_LIMIT, 0), limit);
    if (result != NULL)
        row_set(result, "advice", json_pack("[oo]", advise(result, 1), advise(result, 5)));
    return result;
}

int bench_throttle(int argc, char **argv)
{
    static const struct argp argp = {OPTIONS, parse_option, "[[--] COMMAND [ARG...]]",
                                     "Measures overhead and throttling over a series of "
                                     "thresholds, on floating-point work or on "
                                     "COMMAND.",
                                     .children = OPTIONS_JSON_AND_QUICK};
    struct bench_throttle_options options = {
        .sweep.workload.setup = {.threads = 1, .depth = DEFAULT_DEPTH}};
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);

    g_autoptr(GError) error = NULL;
    struct workload *workload = &options.sweep.workload;
    int status = EXIT_OWN_FAILURE;
    g_autofree char *program = NULL;
    if (workload->argv != NULL) {
        workload->program = program = spawn_find_program(workload->argv[0], &status, &error);
        if (program == NULL) {
            print_failure(error);
            return status;
        }
        /* Every run has to get the same input. */
        (void)!freopen("/dev/null", "r", stdin);
    }
    g_autoptr(Json) result = measure(&options, &error);
    if (result == NULL)
        return print_failure(error);
    g_autofree char *svg = plot_throttle(result);
    if (options.measure.json)
        print_json(result, stdout);
    else
        print_text(result);
    return options.plot == NULL || g_file_set_contents(options.plot, svg, -1, &error)
               ? EXIT_SUCCESS
               : print_failure(error);
}
