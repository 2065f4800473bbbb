/* Picks the subcommand. Anything that is not one is a command to record. */

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "config.h"
#include "src/commands/common/command.h"

const char *argp_program_version = PACKAGE_STRING;

/* The linker defines these around the entries that COMMAND() makes. */
extern const struct command *const __start_commands[] __attribute__((weak));
extern const struct command *const __stop_commands[] __attribute__((weak));

static const struct command *find_command(const char *name)
{
    for (const struct command *const *entry = __start_commands; entry < __stop_commands; entry++)
        if (strcmp((*entry)->name, name) == 0)
            return *entry;
    return NULL;
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(const struct command *const *)left)->name,
                  (*(const struct command *const *)right)->name);
}

static void print_help(FILE *out)
{
    fputs("Usage: prof-sample [OPTION...] [--] COMMAND [ARG...]\n"
          "  or:  prof-sample SUBCOMMAND [ARG...]\n"
          "Samples the call stacks of COMMAND and of every thread and process that it starts.\n\n"
          "  prof-sample ./app                   record, then print a summary\n"
          "  prof-sample -e page-faults@100 ./app\n"
          "  prof-sample fold > app.folded       folded stacks for a flame graph\n\n"
          "Subcommands:\n",
          out);
    const size_t count = (size_t)(__stop_commands - __start_commands);
    g_autofree const struct command **sorted =
        memory_copy(__start_commands, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_name);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  %-10s%s\n", sorted[i]->name, sorted[i]->summary);
    fputs("\n`prof-sample record --help` lists the OPTIONs; every subcommand takes --help.\n", out);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    argp_err_exit_status = EXIT_OWN_FAILURE;
    if (argc < 2) {
        print_help(stderr);
        return EXIT_OWN_FAILURE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }

    const struct command *command = find_command(argv[1]);
    if (command != NULL) {
        argc--;
        argv++;
    } else {
        command = find_command("record");
    }
    g_autofree char *title = g_strconcat("prof-sample ", command->name, NULL);
    argv[0] = title;
    const int status = command->run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        print_message("cannot write the output: %s", g_strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    return status;
}
