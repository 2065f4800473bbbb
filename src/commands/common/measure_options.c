#include "src/commands/common/measure_options.h"

#include <glib.h>

enum {
    OPTION_JSON = 0x300,
    OPTION_QUICK,
};

// NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type.
static error_t parse_option(int key, char *argument G_GNUC_UNUSED, struct argp_state *state)
{
    struct measure_options *options = state->input;
    if (key != OPTION_JSON && key != OPTION_QUICK)
        return ARGP_ERR_UNKNOWN;
    *(key == OPTION_JSON ? &options->json : &options->quick) = true;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"quick", OPTION_QUICK, NULL, 0, "Take less time, and be less thorough.", 0},
    {"json", OPTION_JSON, NULL, 0, "Print JSON in place of tables.", 0},
    {0},
};
static const struct argp WITH_QUICK = {.options = OPTIONS, .parser = parse_option};
static const struct argp WITHOUT_QUICK = {.options = OPTIONS + 1, .parser = parse_option};
const struct argp_child OPTIONS_JSON[] = {{.argp = &WITHOUT_QUICK}, {0}};
const struct argp_child OPTIONS_JSON_AND_QUICK[] = {{.argp = &WITH_QUICK}, {0}};

struct measure_options measure_options_parse(int argc, char **argv,
                                             const struct argp_child *children, const char *summary)
{
    struct measure_options options = {0};
    argp_parse(&(struct argp){.doc = summary, .children = children}, argc, argv, 0, NULL, &options);
    return options;
}
