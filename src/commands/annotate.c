/* `prof-sample annotate` shows a function's source with each line's share. */

#include <stdlib.h>

#include "report/annotate/annotation.h"
#include "src/commands/common/command.h"
#include "src/commands/common/view.h"

enum {
    OPTION_JSON = 0x100,
    DEFAULT_CONTEXT = 5
};

struct annotate_options {
    struct view view;
    const char *function;
    GPtrArray *directories;
    guint64 context;
    bool json;
};

static const struct argp_option OPTIONS[] = {
    {"context", 'C', "N", 0, "Lines to show around each sampled one (default 5)", 0},
    {"source-dir", 'd', "DIR", 0, "Look for source files under DIR first; repeatable", 0},
    {"json", OPTION_JSON, NULL, 0, "Print the sampled lines as JSON", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct annotate_options *options = state->input;
    switch (key) {
    case 'C':
        if (!g_ascii_string_to_unsigned(argument, 10, 0, UINT32_MAX, &options->context, NULL))
            argp_error(state, "--context takes a number of lines");
        return 0;
    case 'd':
        if (!g_file_test(argument, G_FILE_TEST_IS_DIR))
            argp_error(state, "--source-dir takes a directory that exists");
        g_ptr_array_add(options->directories, argument);
        return 0;
    case OPTION_JSON:
        options->json = true;
        return 0;
    case ARGP_KEY_ARG:
        if (options->function)
            return ARGP_ERR_UNKNOWN;
        options->function = argument;
        return 0;
    case ARGP_KEY_END:
        if (!options->function)
            argp_error(state, "name a FUNCTION; `prof-sample report` lists them");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void warn_of_source(const struct profile *profile, const struct profile_frame *frame,
                           struct source_file *source)
{
    if (source->was_reported)
        return;
    source->was_reported = true;
    if (!source->path)
        print_message("cannot read %s; give its place with --source-dir", frame->file);
    else if (source->changed_unix_ns > profile->runs[0].start_unix_ns)
        print_message("%s was modified after the run began, so its lines may have moved",
                      source->path);
}

/* Warns of sources that are missing or changed. Returns whether any function has lines. */
static bool check_sources(const struct profile *profile, const GArray *functions,
                          struct sources *sources)
{
    bool has_lines = false;
    for (guint i = 0; i < functions->len; i++) {
        const GArray *lines = g_array_index(functions, struct annotated_function, i).lines;
        for (guint j = 0; j < lines->len; j++) {
            const struct profile_frame *frame =
                g_array_index(lines, struct annotated_line, j).frame;
            if (!frame->line)
                continue;
            has_lines = true;
            warn_of_source(profile, frame, sources_get(sources, frame->raw_file));
        }
    }
    return has_lines;
}

static int annotate(const struct profile *profile, const struct annotate_options *options,
                    struct sources *sources)
{
    g_autofree bool *matches = g_new0(bool, profile->function_count);
    profile_match_functions(profile, options->function, matches);
    g_autoptr(GArray) functions = annotation_make(profile, matches);
    if (!functions->len) {
        g_autoptr(GError) error = NULL;
        profile_no_match(options->function, &error);
        return print_failure(error);
    }
    if (!check_sources(profile, functions, sources)) {
        print_message(
            "the profile has no source lines for %s\nBuild it with -g and record again, or "
            "give its debug file to `prof-sample symbolize`.",
            g_array_index(functions, struct annotated_function, 0).function->name);
        return EXIT_OWN_FAILURE;
    }
    if (options->json)
        annotation_print_json(profile, functions, sources, stdout);
    else
        annotation_print(profile, functions, sources, (uint32_t)options->context, stdout);
    return EXIT_SUCCESS;
}

static int run_annotate(int argc, char **argv)
{
    const struct argp argp = {
        .options = OPTIONS,
        .parser = parse_option,
        .args_doc = "FUNCTION [RECORDING...]",
        .doc = "Shows the source of a function with each line's share of the profile. FUNCTION is "
               "a name, part of one, or a regular expression.",
    };
    g_autoptr(GPtrArray) directories = g_ptr_array_new();
    struct annotate_options options = {
        .view.request = {.with_lines = true, .merge_threads = true},
        .directories = directories,
        .context = DEFAULT_CONTEXT,
    };
    view_parse(&options.view, &argp, &options, argc, argv);
    g_ptr_array_add(directories, NULL);
    g_autoptr(Profile) profile = view_load_one_event(&options.view);
    if (!profile)
        return EXIT_OWN_FAILURE;
    struct sources *sources = sources_new((const char *const *)directories->pdata);
    const int status = annotate(profile, &options, sources);
    sources_free(sources);
    return status;
}

COMMAND("annotate", "Show a function's source with each line's share", run_annotate);
