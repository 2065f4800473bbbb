#include <fcntl.h>
#include <stdio.h>

#include "report/error.h"
#include "report/summary.h"
#include "sampler/executable.h"
#include "src/command.h"
#include "src/events/quantity.h"
#include "src/launch/run.h"
#include "src/launch/spawn.h"

enum {
    OPTION_DELAY = 0x200,
    OPTION_DURATION,
    OPTION_REGION,
    OPTION_WAIT_ALL
};
enum {
    SECOND_NS = 1000000000
};

struct options {
    struct request request;
    struct run_options run;
};

static const struct argp_option OPTIONS[] = {
    {"output", 'o', "FILE", 0, "Where to record (prof-sample.prof).", 0},
    {"quiet", 'q', NULL, 0, "Print no summary.", 0},
    {"delay", OPTION_DELAY, "TIME", 0, "Start recording after TIME (seconds; or ms, min, h).", 0},
    {"duration", OPTION_DURATION, "TIME", 0, "Record for TIME only. The command runs on.", 0},
    {"region", OPTION_REGION, "NAME", 0, "Keep only the samples inside this region.", 0},
    {"wait-all", OPTION_WAIT_ALL, NULL, 0, "Follow daemons until they end, even idle ones.", 0},
    {0},
};

static uint64_t parse_time(const struct argp_state *state, const char *option, const char *text)
{
    uint64_t ns = 0;
    if (!quantity_parse_time(text, SECOND_NS, &ns) || ns > INT64_MAX / 4)
        argp_error(state, "%s takes a time, such as 10, 500ms or 2min, not '%s'", option, text);
    return ns;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;
    struct run_options *run = &options->run;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->request;
        break;
    case 'o':
        run->output = argument;
        break;
    case 'q':
        run->quiet = true;
        break;
    case OPTION_DELAY:
        run->delay_ns = parse_time(state, "--delay", argument);
        break;
    case OPTION_DURATION:
        run->duration_ns = parse_time(state, "--duration", argument);
        if (run->duration_ns == 0)
            argp_error(state, "--duration must be longer than zero");
        break;
    case OPTION_REGION:
        run->only_region = argument;
        break;
    case OPTION_WAIT_ALL:
        run->wait_for_all = true;
        break;
    case ARGP_KEY_ARG:
        run->argv = &state->argv[state->next - 1];
        state->next = state->argc;
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a command to run, as in: prof-sample ./app");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static bool check_preloadable(const char *program, GError **error)
{
    static const char *const OBSTACLES[] = {
        [EXECUTABLE_STATIC] = "is linked statically, so the sampler cannot be loaded into it.\n"
                              "Link it dynamically.",
        [EXECUTABLE_GO] = "is a Go program, whose runtime takes over all signals.\n"
                          "Use Go's own pprof.",
        [EXECUTABLE_PRIVILEGED] = "is setuid, setgid or has capabilities, so the loader ignores "
                                  "the sampler.\nProfile a plain copy of it, or run as its owner.",
        [EXECUTABLE_FOREIGN] = "is for another architecture or C library than this prof-sample.\n"
                               "Build prof-sample with the same toolchain.",
    };
    const enum executable_kind kind = executable_inspect(AT_FDCWD, program);
    return kind == EXECUTABLE_PRELOADABLE || fail(error, "%s %s", program, OBSTACLES[kind]);
}

static int record(int argc, char **argv)
{
    static const struct argp_child children[] = {{&request_argp, 0, NULL, 0}, {0}};
    static const struct argp argp = {
        OPTIONS, parse_option, "[--] COMMAND [ARG...]",
        "Runs COMMAND and samples its call stacks, in every thread and child process.",
        .children = children};
    struct options options = {.run.output = "prof-sample.prof"};
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);

    g_autoptr(GError) error = NULL;
    struct run_outcome outcome;
    g_autofree char *program =
        spawn_find_program(options.run.argv[0], &outcome.exit_status, &error);
    if (program == NULL) {
        command_failed(error);
        return outcome.exit_status;
    }
    spawn_take_over_process();
    struct plan plan;
    if (!check_preloadable(program, &error) || !plan_make(&options.request, program, &plan, &error))
        return command_failed(error);

    options.run.program = program;
    options.run.plan = &plan;
    if (!run_and_record(&options.run, &outcome, &error)) {
        command_failed(error);
        return outcome.exit_status;
    }
    if (!options.run.quiet && outcome.readable_path != NULL &&
        !summary_print_file(outcome.readable_path, stderr, &error))
        command_failed(error);
    spawn_exit_like(outcome.wait_status);
}

COMMAND("record", "Run a command and sample its call stacks (the default)", record);
