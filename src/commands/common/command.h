/* How a subcommand makes itself known to main(). */
#pragma once

#include <argp.h>

#include "base/message.h"

struct command {
    const char *name;
    const char *summary; /* One line for `prof-sample --help`. */
    /* argv[0] is "prof-sample NAME", ready for argp_parse(). Returns the exit status. */
    int (*run)(int argc, char **argv);
};

/*
 * Declares a subcommand, at file scope. The linker gathers the entries into the section "commands",
 * which main() reads as an array, so there is no central list to edit.
 */
#define COMMAND(name, summary, run)                                                                \
    static const struct command command_##run = {name, summary, run};                              \
    static const struct command *const command_entry_##run                                         \
        __attribute__((used, section("commands"))) = &command_##run
