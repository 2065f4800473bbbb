/* `prof-sample merge` joins recordings into one file. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/merge.h"
#include "src/commands/common/command.h"
#include "src/commands/common/view.h"
#include "symbols/naming.h"

static const struct argp_option OPTIONS[] = {
    {"output", 'o', "FILE", 0, "Where to write; an earlier recording moves to FILE.old", 0},
    {"quiet", 'q', NULL, 0, "Print only warnings and errors", 0},
    {0},
};

struct merge_options {
    char *output;
    const char *const *inputs;
    bool is_quiet;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct merge_options *options = state->input;
    switch (key) {
    case 'o':
        if (strcmp(argument, "-") == 0 && isatty(STDOUT_FILENO))
            argp_error(state, "a recording is not text; name a file with -o");
        options->output = argument;
        return 0;
    case 'q':
        options->is_quiet = true;
        return 0;
    case ARGP_KEY_ARGS:
        options->inputs = (const char *const *)state->argv + state->next;
        return 0;
    case ARGP_KEY_SUCCESS:
        if (options->output == NULL || options->inputs == NULL)
            argp_error(state, "give -o FILE and the recordings, or their directory");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void show_progress(size_t done, size_t count)
{
    if (done == count)
        fputs("\r\033[K", stderr);
    else if (done * 100 / count != (done - 1) * 100 / count)
        fprintf(stderr, "\rmerged %zu of %zu files", done, count);
}

static int run_merge(int argc, char **argv)
{
    const struct argp argp = {
        .options = OPTIONS,
        .parser = parse_option,
        .args_doc = "-o FILE RECORDING...",
        .doc = "Joins recordings, or directories of them, into one file that keeps each rank's "
               "figures. Merged files can be merged again, in any order.",
    };
    struct merge_options options = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &options);

    view_tune_allocator();
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    struct merge merge = {
        .namer = name_all_modules,
        .progress = !options.is_quiet && isatty(STDERR_FILENO) ? show_progress : NULL,
        .warnings = warnings,
    };
    g_autoptr(GError) error = NULL;
    const bool is_piped = strcmp(options.output, "-") == 0;
    if (!merge_recordings(is_piped ? "/proc/self/fd/1" : options.output, options.inputs, &merge,
                          &error))
        return print_failure(error);
    for (guint i = 0; i < warnings->len; i++)
        print_message("%s", (const char *)warnings->pdata[i]);
    if (!options.is_quiet)
        print_message("merged %zu run%s into %s", merge.runs, merge.runs == 1 ? "" : "s",
                      is_piped ? "standard output" : options.output);
    return EXIT_SUCCESS;
}

COMMAND("merge", "Join the recordings of many ranks or runs into one", run_merge);
