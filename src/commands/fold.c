#include <stdlib.h>

#include "report/views/fold.h"
#include "src/command.h"
#include "src/view.h"

enum {
    OPTION_UNDER_REGIONS = 0x100,
    OPTION_UNDER_THREADS
};

static const struct argp_option options[] = {
    {"regions", OPTION_UNDER_REGIONS, NULL, 0, "Root each stack under its region path", 0},
    {"threads", OPTION_UNDER_THREADS, NULL, 0, "Root each stack under its thread", 0},
    {0},
};

static error_t parse_option(int key, G_GNUC_UNUSED char *argument, struct argp_state *state)
{
    struct view *view = state->input;
    switch (key) {
    case OPTION_UNDER_REGIONS:
        view->request.under_regions = true;
        return 0;
    case OPTION_UNDER_THREADS:
        view->request.under_threads = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run_fold(int argc, char **argv)
{
    const struct argp argp = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[RECORDING...]",
        .doc = "Prints one line for each distinct stack: program;outer;...;inner COUNT. A count "
               "is the number of thresholds crossed.",
    };
    struct view view = {.request.merge_threads = true};
    view_parse(&view, &argp, &view, argc, argv);
    g_autoptr(Profile) profile = view_load_one_event(&view);
    if (profile == NULL)
        return EXIT_OWN_FAILURE;
    fold_write(profile, 0, stdout);
    return EXIT_SUCCESS;
}

COMMAND("fold", "Print folded stacks, for flame graph tools", run_fold);
