#pragma once

#include <argp.h>
#include <glib.h>

/* Our own failures, numbered as env(1) and timeout(1) number theirs. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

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

/* Prints "prof-sample: MESSAGE" on stderr, with any control characters made harmless. */
void command_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error and returns EXIT_OWN_FAILURE. */
int command_failed(const GError *error);

/*
 * The path of one of our private libraries or programs, in the build tree or installed.
 * Free it with g_free().
 */
char *command_helper_path(const char *name);
