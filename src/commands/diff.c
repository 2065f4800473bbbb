/* `prof-sample diff` compares two profiles, and can fail if the second has grown. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "base/text.h"
#include "src/commands/common/command.h"
#include "src/commands/common/flame_file.h"
#include "src/commands/common/view.h"

enum {
    OPTION_JSON = 0x100,
    OPTION_SORT,
    OPTION_SHARES,
    OPTION_DRIFT,
    OPTION_FAIL_ABOVE,
};

enum {
    TERMINAL_ROWS = 20,
    MOST_PERCENT = 100000,
    EXIT_REGRESSION = 1,
};

static const struct argp_option OPTIONS[] = {
    {"output", 'o', "FILE", 0, "Also draw a differential flame graph: FILE.html or FILE.svg", 0},
    {"flame", 0, NULL, OPTION_ALIAS, NULL, 0},
    {"fail-above", OPTION_FAIL_ABOVE, "PCT", 0,
     "Exit 1 if the whole or a function really grew by more than PCT% of BEFORE's whole", 0},
    {"shares", OPTION_SHARES, NULL, 0,
     "The runs did different amounts of work: compare shares only", 0},
    {"drift", OPTION_DRIFT, "PCT", 0,
     "How much equal runs vary here, as one standard deviation (measured from 3 runs a side)", 0},
    {"json", OPTION_JSON, NULL, 0, "Print JSON", 0},
    {"sort", OPTION_SORT, "SHARE", 0, "By self (the default) or total", 0},
    {"limit", 'n', "ROWS", 0, "0 for all; by default 20 on a terminal, otherwise all", 0},
    {0},
};

struct diff_command_options {
    struct view view;
    struct diff_options diff;
    const char *output;
    double fail_above; /* NAN if not given. */
    int64_t limit;     /* Negative if not given. */
    bool as_json;
    bool by_total;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct diff_command_options *options = state->input;
    switch (key) {
    case 'o':
        if (strcmp(argument, "-") == 0)
            argp_error(state, "the table goes to standard output; name a file for the graph");
        options->output = argument;
        return 0;
    case OPTION_FAIL_ABOVE:
        options->fail_above = argument_percent(state, "--fail-above", argument, 0, MOST_PERCENT);
        return 0;
    case OPTION_DRIFT:
        options->diff.drift_percent = argument_percent(state, "--drift", argument, 0, 100);
        return 0;
    case OPTION_SHARES:
        options->diff.only_shares = true;
        return 0;
    case OPTION_JSON:
        options->as_json = true;
        return 0;
    case OPTION_SORT:
        options->by_total = g_ascii_strcasecmp(argument, "total") == 0;
        if (!options->by_total && g_ascii_strcasecmp(argument, "self") != 0)
            argp_error(state, "--sort takes self or total");
        return 0;
    case 'n':
        options->limit = argument_limit(state, "--limit", argument);
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num >= SIDE_COUNT)
            argp_error(state, "there are two sides; put the runs of each in a directory");
        else
            options->diff.paths[state->arg_num] = argument;
        return 0;
    case ARGP_KEY_END:
        if (options->diff.paths[AFTER] == NULL)
            argp_error(state, "name two recordings, as in: prof-sample diff " DEFAULT_RECORDING
                              ".old " DEFAULT_RECORDING);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static struct profile *load_side(const struct diff_command_options *options, enum side side)
{
    struct view view = options->view;
    view.paths = (const char *[]){options->diff.paths[side], NULL};
    view.request.merge_threads = true;
    return view_load(&view);
}

static bool draw(const struct diff_command_options *options, const struct diff *diff,
                 const json_t *description, GError **error)
{
    g_autofree char *details = NULL;
    size_t size;
    FILE *out = open_memstream(&details, &size);
    diff_print_overview(diff, description, out);
    fclose(out);
    g_autofree char *sides =
        g_strjoin(" → ", options->diff.paths[BEFORE], options->diff.paths[AFTER], NULL);
    g_autofree char *title = text_printable(sides);
    const struct flame flame = {diff->profile, diff, title, details, FLAME_DEFAULT_MIN_PERCENT};
    return flame_write(&flame, options->output, error);
}

/* Says why --fail-above fails, or why it passes although the whole grew by more. */
static void explain_fail_above(const struct diff *diff, struct growth worst, double allowed)
{
    const double whole = 100 * (diff->whole.amount[AFTER] / diff->whole.amount[BEFORE] - 1);
    fflush(stdout);
    if (worst.percent > allowed && worst.name == NULL)
        print_message("the whole grew by %.1f%%, more than the %g%% allowed", worst.percent,
                      allowed);
    else if (worst.percent > allowed)
        print_message("%s grew by %.1f%% of the whole, more than the %g%% allowed", worst.name,
                      worst.percent, allowed);
    else if (whole > allowed && !diff->options.only_shares)
        print_message(
            "the whole grew by %.1f%%, but so might an equal run\nFor a finer gate, compare "
            "directories of %s runs, or give this machine's --drift.",
            whole, diff->is_drift_measured ? "more" : "3 or more");
}

static int show(const struct diff_command_options *options, const struct diff *diff)
{
    const bool is_on_screen = !options->as_json && terminal_width(stdout) > 0;
    const size_t limit = options->limit >= 0 ? (size_t)options->limit
                         : is_on_screen      ? TERMINAL_ROWS
                                             : 0;
    json_auto_t *description = diff_describe(diff, options->by_total, limit);
    const struct growth worst = diff_worst_growth(diff);
    const bool has_failed = worst.percent > options->fail_above;
    if (options->as_json) {
        row_set(description, "worst_growth_percent", json_real(worst.percent));
        row_set(description, "failed", json_boolean(has_failed));
        print_json(description, stdout);
    } else {
        diff_print_overview(diff, description, stdout);
        diff_print_tables(diff, description, options->by_total, stdout);
    }
    g_autoptr(GError) error = NULL;
    if (options->output != NULL && !draw(options, diff, description, &error))
        return print_failure(error);
    explain_fail_above(diff, worst, options->fail_above);
    return has_failed ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static int run_diff(int argc, char **argv)
{
    const struct argp argp = {
        .options = OPTIONS,
        .parser = parse_option,
        .args_doc = "BEFORE AFTER",
        .doc = "Shows which functions changed, and which changes are only noise. Each side is a "
               "recording, a job's directory, a directory of repeated runs, or folded stacks.",
    };
    struct diff_command_options options = {
        .diff.drift_percent = NAN, .fail_above = NAN, .limit = -1};
    view_parse(&options.view, &argp, &options, argc, argv);
    g_autoptr(GError) error = NULL;
    if (options.output != NULL && !flame_check_output(options.output, &error))
        return print_failure(error);

    g_autoptr(Profile) before = load_side(&options, BEFORE);
    g_autoptr(Profile) after = before != NULL ? load_side(&options, AFTER) : NULL;
    if (after == NULL)
        return EXIT_OWN_FAILURE;
    g_autoptr(Diff) diff =
        diff_new((const struct profile *const[]){before, after}, &options.diff, &error);
    if (diff == NULL)
        return print_failure(error);
    if (MIN(before->event_count, after->event_count) > 1)
        print_message("comparing %s; choose another event with --event",
                      diff->profile->events[BEFORE].info.name);
    return show(&options, diff);
}

COMMAND("diff", "Compare two profiles, and tell real changes from noise", run_diff);
