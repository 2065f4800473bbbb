/* `prof-sample report` prints a profile's tables. */

#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "report/tables/report.h"
#include "src/commands/common/command.h"
#include "src/commands/common/view.h"

enum {
    OPTION_JSON = 0x100,
    OPTION_BY,
    OPTION_TOP_DOWN,
    OPTION_BOTTOM_UP,
    OPTION_CALLERS,
    OPTION_CALLEES,
    OPTION_REGIONS,
    OPTION_BALANCE,
    OPTION_BLAME,
    OPTION_SORT,
    OPTION_MIN_PERCENT,
    OPTION_DEPTH,
};

enum {
    TERMINAL_ROWS = 25,
    /* A program that names a region after each request has millions. */
    PIPED_REGION_ROWS = 1000,
};
static const double tree_min_percent = 0.5;

static const struct argp_option OPTIONS[] = {
    {NULL, 0, NULL, 0, "Tables (choose one):", 1},
    {"by", OPTION_BY, "WHAT", 0, "function, line, file, module, thread, process, rank or activity",
     0},
    {"top-down", OPTION_TOP_DOWN, NULL, 0, "The call tree, from the programs down", 0},
    {"tree", 0, NULL, OPTION_ALIAS, NULL, 0},
    {"bottom-up", OPTION_BOTTOM_UP, NULL, 0, "From each sampled function up to its callers", 0},
    {"callers", OPTION_CALLERS, "FUNCTION", 0, "Who calls it (a name or a regex)", 0},
    {"callees", OPTION_CALLEES, "FUNCTION", 0, "What it calls", 0},
    {"regions", OPTION_REGIONS, NULL, 0, "The region tree alone", 0},
    {"balance", OPTION_BALANCE, "OVER", 0, "Min, mean and max over each rank, process or thread",
     0},
    {NULL, 0, NULL, 0, "Their form:", 2},
    {"blame", OPTION_BLAME, NULL, 0, "Charge waiting to what the working threads and ranks ran", 0},
    {"json", OPTION_JSON, NULL, 0, "Print JSON", 0},
    {"sort", OPTION_SORT, "SHARE", 0, "By self (the default) or total", 0},
    {"limit", 'n', "ROWS", 0, "0 for all; by default 25 on a terminal, otherwise all", 0},
    {"min-percent", OPTION_MIN_PERCENT, "P", 0, "Leave out smaller branches of a tree (0.5)", 0},
    {"depth", OPTION_DEPTH, "LEVELS", 0, "Of a tree; 0 for all (1 for callers and callees)", 0},
    {0},
};

struct report_options {
    struct view view;
    struct report report;
    bool has_limit;
    bool has_depth;
    bool has_min_percent;
};

static void choose_view(struct argp_state *state, enum report_view view)
{
    struct report *report = &((struct report_options *)state->input)->report;
    if (report->view != REPORT_USUAL)
        argp_error(state, "choose one table at a time");
    report->view = view;
}

static void choose_calls(struct argp_state *state, enum direction direction, const char *function)
{
    struct report *report = &((struct report_options *)state->input)->report;
    choose_view(state, REPORT_CALLS);
    report->direction = direction;
    report->function = function;
}

/* In any letter case, singular or plural. */
static bool is_word(const char *typed, const char *word)
{
    const size_t length = strlen(word);
    return g_ascii_strncasecmp(typed, word, length) == 0 &&
           (typed[length] == '\0' ||
            g_ascii_strcasecmp(typed + length, word[length - 1] == 's' ? "es" : "s") == 0);
}

static enum grouping parse_grouping(struct argp_state *state, const char *text)
{
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        if (is_word(text, flat_grouping_name(grouping)))
            return grouping;
    argp_error(state, "--by takes function, line, file, module, thread, process, rank or activity");
    return BY_FUNCTION;
}

static enum unit_kind parse_unit(struct argp_state *state, const char *text)
{
    for (enum unit_kind kind = UNIT_THREAD; kind <= UNIT_RANK; kind++)
        if (is_word(text, units_kind_name(kind)))
            return kind;
    argp_error(state, "--balance takes rank, process or thread");
    return UNIT_RANK;
}

static void apply_defaults(struct report_options *options)
{
    struct report *report = &options->report;
    if (report->blames && report->view == REPORT_USUAL)
        report->view = REPORT_FLAT;
    if (!options->has_limit && report->view != REPORT_CALLS && !report->as_json &&
        terminal_width(stdout) > 0)
        report->options.limit = TERMINAL_ROWS;
    const bool regions_are_secondary = report->view == REPORT_USUAL && !report->as_json;
    report->region_limit = options->has_limit || report->options.limit > 0 || !regions_are_secondary
                               ? report->options.limit
                               : PIPED_REGION_ROWS;
    if (!options->has_depth && report->function != NULL)
        report->options.max_depth = 1;
    if (!options->has_min_percent && report->options.max_depth != 1)
        report->options.min_percent = tree_min_percent;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct report_options *options = state->input;
    struct report *report = &options->report;
    switch (key) {
    case OPTION_BY:
        if (is_word(argument, "activity") || is_word(argument, "activities")) {
            choose_view(state, REPORT_ACTIVITIES);
            return 0;
        }
        choose_view(state, REPORT_FLAT);
        report->grouping = parse_grouping(state, argument);
        return 0;
    case OPTION_TOP_DOWN:
    case OPTION_CALLEES:
        choose_calls(state, TO_CALLEES, argument);
        return 0;
    case OPTION_BOTTOM_UP:
    case OPTION_CALLERS:
        choose_calls(state, TO_CALLERS, argument);
        return 0;
    case OPTION_REGIONS:
        choose_view(state, REPORT_REGIONS);
        return 0;
    case OPTION_BALANCE:
        choose_view(state, REPORT_BALANCE);
        report->unit_kind = parse_unit(state, argument);
        return 0;
    case OPTION_BLAME:
        report->blames = true;
        return 0;
    case OPTION_JSON:
        report->as_json = true;
        return 0;
    case OPTION_SORT:
        report->options.by_total = is_word(argument, "total");
        if (!report->options.by_total && !is_word(argument, "self"))
            argp_error(state, "--sort takes self or total");
        return 0;
    case 'n':
        report->options.limit = argument_limit(state, "--limit", argument);
        options->has_limit = true;
        return 0;
    case OPTION_DEPTH:
        report->options.max_depth = argument_limit(state, "--depth", argument);
        options->has_depth = true;
        return 0;
    case OPTION_MIN_PERCENT:
        report->options.min_percent = argument_percent(state, "--min-percent", argument, 0, 100);
        options->has_min_percent = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run_report(int argc, char **argv)
{
    const struct argp argp = {
        .options = OPTIONS,
        .parser = parse_option,
        .args_doc = "[RECORDING...]",
        .doc = "Shows where the time, or another event, went. A RECORDING is a file (by "
               "default " DEFAULT_RECORDING
               "), a directory of them, another tool's folded stacks, or - for standard input.",
    };
    struct report_options options = {0};
    view_parse(&options.view, &argp, &options, argc, argv);
    apply_defaults(&options);
    report_prepare(&options.report, &options.view.request);
    g_autoptr(Profile) profile = view_load(&options.view);
    if (profile == NULL)
        return EXIT_OWN_FAILURE;
    g_autoptr(GError) error = NULL;
    return report_write(&options.report, profile, stdout, &error) ? EXIT_SUCCESS
                                                                  : print_failure(error);
}

COMMAND("report", "Show functions, call trees, regions and imbalance", run_report);
