/* The options of the subcommands that measure the machine: --json and --quick. */
#pragma once

#include <argp.h>
#include <stdbool.h>

struct measure_options {
    bool json;
    bool quick;
};

/* Children for argp, whose input is a struct measure_options: --json, and --json with --quick. */
extern const struct argp_child OPTIONS_JSON[], OPTIONS_JSON_AND_QUICK[];

/*
 * Parses the arguments of a subcommand with no options of its own, and exits if they are wrong.
 * `children` is one of the above, and `summary` the text for --help.
 */
struct measure_options measure_options_parse(int argc, char **argv,
                                             const struct argp_child *children,
                                             const char *summary);
