/* `prof-sample bench` picks the mode to run. */

#include <stdio.h>
#include <string.h>

#include "src/commands/bench.h"
#include "src/commands/common/command.h"

static const struct command MODES[] = {
    {"throttle", "Overhead and throttling, over a series of thresholds", bench_throttle},
    {"overflow", "Whether each source interrupts where and when it should", bench_overflow},
    {"timers", "The cost and resolution of counter reads, clocks and regions", bench_timers},
    {"multiplex", "How far counts are off when events take turns with counters", bench_multiplex},
    {"flush", "The cost of flushing traced regions", bench_flush},
};

static void print_help(FILE *out)
{
    fputs("Usage: prof-sample bench MODE [OPTION...]\n"
          "Measures what profiling costs on this machine, and whether it can be trusted.\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++)
        fprintf(out, "  %-11s%s\n", MODES[i].name, MODES[i].summary);
    fputs("\nEvery mode takes --json, --quick and --help.\n", out);
}

static int bench(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++) {
        if (g_ascii_strcasecmp(name, MODES[i].name) != 0)
            continue;
        g_autofree char *title = g_strconcat(argv[0], " ", MODES[i].name, NULL);
        argv[1] = title;
        return MODES[i].run(argc - 1, argv + 1);
    }
    if (argc > 1)
        print_message("bench has no mode '%s'. To profile a program named bench, type ./bench",
                      name);
    print_help(stderr);
    return EXIT_OWN_FAILURE;
}

COMMAND("bench", "Measure what sampling and counting cost on this machine", bench);
