/* `prof-sample flame` draws a flame graph. */

#include <stdlib.h>

#include "base/arguments.h"
#include "base/text.h"
#include "src/commands/common/command.h"
#include "src/commands/common/flame_file.h"
#include "src/commands/common/view.h"

#define DEFAULT_OUTPUT "flame.html"

enum {
    OPTION_TITLE = 0x100,
    OPTION_MIN_PERCENT,
};

static const struct argp_option OPTIONS[] = {
    {"output", 'o', "FILE", 0, "FILE.html or FILE.svg (" DEFAULT_OUTPUT ")", 0},
    {"title", OPTION_TITLE, "TEXT", 0, "The heading (the recorded command)", 0},
    {"min-percent", OPTION_MIN_PERCENT, "P", 0,
     "Leave narrower frames out of an SVG (" G_STRINGIFY(FLAME_DEFAULT_MIN_PERCENT) ")", 0},
    {0},
};

struct flame_options {
    struct view view;
    const char *output;
    const char *title;
    double min_percent;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct flame_options *options = state->input;
    switch (key) {
    case 'o':
        options->output = argument;
        return 0;
    case OPTION_TITLE:
        options->title = argument;
        return 0;
    case OPTION_MIN_PERCENT:
        options->min_percent = argument_percent(state, "--min-percent", argument, 0, 100);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run_flame(int argc, char **argv)
{
    const struct argp argp = {
        .options = OPTIONS,
        .parser = parse_option,
        .args_doc = "[RECORDING...]",
        .doc = "Draws a flame graph: an HTML page to explore, or an SVG picture. Either is one "
               "file that needs no network.",
    };
    struct flame_options options = {.view.can_root = true,
                                    .min_percent = FLAME_DEFAULT_MIN_PERCENT};
    view_parse(&options.view, &argp, &options, argc, argv);
    const char *output = options.output != NULL ? options.output : DEFAULT_OUTPUT;
    g_autoptr(GError) error = NULL;
    if (!flame_check_output(output, &error))
        return print_failure(error);

    flame_prepare(output, &options.view.request);
    g_autoptr(Profile) profile =
        (flame_is_picture(output) ? view_load_one_event : view_load)(&options.view);
    if (profile == NULL)
        return EXIT_OWN_FAILURE;
    g_autofree char *title = options.title != NULL ? text_printable(options.title) : NULL;
    const struct flame flame = {profile, .title = title, .min_percent = options.min_percent};
    if (!flame_write(&flame, output, &error))
        return print_failure(error);
    if (options.output == NULL)
        print_message("wrote " DEFAULT_OUTPUT);
    return EXIT_SUCCESS;
}

COMMAND("flame", "Draw a flame graph, as an HTML page or an SVG", run_flame);
