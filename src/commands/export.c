/* `prof-sample export` converts a profile to another tool's format. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/export/export.h"
#include "src/commands/common/command.h"
#include "src/commands/common/destination.h"
#include "src/commands/common/view.h"

static const struct format {
    const char *name;
    const char *ending; /* Of its usual file names, apart from those that hold its name. */
    void (*write)(const struct profile *profile, FILE *out);
    bool with_lines, with_samples, merge_threads, is_binary;
} formats[] = {
    {"pprof", ".pb.gz", export_pprof, .with_lines = true, .is_binary = true},
    {"speedscope", ".json", export_speedscope, .with_samples = true},
    {"callgrind", ".callgrind", export_callgrind, .with_lines = true, .merge_threads = true},
};

struct export_options {
    struct view view;
    const struct format *format;
    const char *output;
};

static const struct argp_option OPTIONS[] = {
    {"format", 'f', "FORMAT", 0, "pprof, speedscope or callgrind (default: as FILE's name says)",
     0},
    {"output", 'o', "FILE", 0, "Write to FILE instead of standard output", 0},
    {0},
};

static const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

/* NULL unless exactly one fits. */
static const struct format *format_of_file(const char *path)
{
    g_autofree char *base_name = g_path_get_basename(path);
    g_autofree char *name = g_ascii_strdown(base_name, -1);
    const struct format *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!strstr(name, formats[i].name) && !g_str_has_suffix(name, formats[i].ending))
            continue;
        if (found)
            return NULL;
        found = &formats[i];
    }
    return found;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct export_options *options = state->input;
    switch (key) {
    case 'f':
        if (!(options->format = format_named(argument)))
            argp_error(state, "--format takes pprof, speedscope or callgrind");
        return 0;
    case 'o':
        options->output = argument;
        return 0;
    case ARGP_KEY_END:
        if (!options->format && !(options->format = format_of_file(options->output)))
            argp_error(state, "choose a --format: pprof, speedscope or callgrind");
        else if (options->format->is_binary && strcmp(options->output, "-") == 0 &&
                 isatty(STDOUT_FILENO))
            argp_error(state, "this format is not text; name a file with -o");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run_export(int argc, char **argv)
{
    const struct argp argp = {
        .options = OPTIONS,
        .parser = parse_option,
        .args_doc = "[RECORDING...]",
        .doc = "Converts a profile for pprof, speedscope, or KCachegrind and callgrind_annotate.",
    };
    struct export_options options = {.output = "-"};
    view_parse(&options.view, &argp, &options, argc, argv);
    g_assert(options.format != NULL);
    options.view.request.with_lines = options.format->with_lines;
    options.view.request.with_samples = options.format->with_samples;
    options.view.request.merge_threads = options.format->merge_threads;
    g_autoptr(Profile) profile = view_load(&options.view);
    if (!profile)
        return EXIT_OWN_FAILURE;
    if (!profile->tally_count) {
        print_message(
            "there are no samples to export\n`prof-sample report` shows what was recorded.");
        return EXIT_OWN_FAILURE;
    }

    g_autoptr(GError) error = NULL;
    struct destination destination;
    if (!destination_open(&destination, options.output, profile, &error))
        return print_failure(error);
    if (options.format->write == export_speedscope && export_speedscope_thins(profile))
        print_message(
            "thinned evenly to about %d samples of each event, so that a browser can open it\n"
            "To keep every sample, choose a part with --time, --thread or --rank.",
            SPEEDSCOPE_MAX_SAMPLES);
    options.format->write(profile, destination.file);
    return destination_close(&destination, &error) ? EXIT_SUCCESS : print_failure(error);
}

COMMAND("export", "Convert a profile for pprof, speedscope or KCachegrind", run_export);
