#pragma once

#include "base/message.h"
#include <argp.h>

struct command {
    const char *name;
    const char *summary; /* One line for `prof-sample --help`. */
    /* argv[0] is "prof-sample NAME", ready for argp_parse(). Returns the exit status. */
    int (*run)(int argc, char **argv);
};

/* Each file of src/commands/ declares its subcommand so; the linker gathers them into a table. */
#define COMMAND(name, summary, run)                                                                \
    static const struct command command_##run = {name, summary, run};                              \
    static const struct command *const command_entry_##run                                         \
        __attribute__((used, section("commands"))) = &command_##run
