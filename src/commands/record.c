/* `prof-sample record` samples a command or a running process. It is the default subcommand. */

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/quantity.h"
#include "elf/file.h"
#include "report/summary/summary.h"
#include "src/commands/common/command.h"
#include "src/commands/common/flame_file.h"
#include "src/record/launch/attached.h"
#include "src/record/launch/sampling_mode.h"
#include "src/record/session/spawn.h"

enum {
    OPTION_DELAY = 0x200,
    OPTION_DURATION,
    OPTION_FLAME,
    OPTION_REGION,
    OPTION_WAIT_ALL,
    OPTION_KERNEL,
};
struct record_options {
    struct request request;
    struct run_options run;
    struct job job;
    struct plan plan;
    const char *output, *flame;
};

static const struct argp_option OPTIONS[] = {
    {"output", 'o', "FILE", 0, "Where to record (prof-sample.prof).", 0},
    {"flame", OPTION_FLAME, "FILE", 0, "Also draw a flame graph: FILE.html or FILE.svg.", 0},
    {"quiet", 'q', NULL, 0, "Print no summary.", 0},
    {"delay", OPTION_DELAY, "TIME", 0, "Start recording after TIME (seconds; or ms, min, h).", 0},
    {"duration", OPTION_DURATION, "TIME", 0, "Record for TIME only. The command runs on.", 0},
    {"region", OPTION_REGION, "NAME", 0, "Keep only the samples inside this region.", 0},
    {"wait-all", OPTION_WAIT_ALL, NULL, 0, "Follow daemons until they end, even idle ones.", 0},
    {"pid", 'p', "PID", 0, "Sample a process that already runs, in place of a command.", 0},
    {"kernel", OPTION_KERNEL, NULL, 0, "Add the kernel's frames to the stacks.", 0},
    {0},
};

static uint32_t parse_pid(const struct argp_state *state, const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    guint64 pid = 0;
    if (!g_ascii_string_to_unsigned(trimmed, 10, 1, G_MAXINT, &pid, NULL))
        argp_error(state, "--pid takes one process id, not '%s'", text);
    return (uint32_t)pid;
}

static uint64_t parse_time(const struct argp_state *state, const char *option, const char *text)
{
    uint64_t ns = 0;
    if (!quantity_parse_time(text, SECOND_NS, &ns) || ns > INT64_MAX / 4)
        argp_error(state, "%s takes a time, such as 10, 500ms or 2min, not '%s'", option, text);
    return ns;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct record_options *options = state->input;
    struct run_options *run = &options->run;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->request;
        state->child_inputs[1] = &options->job;
        break;
    case 'o':
        options->output = argument;
        break;
    case OPTION_FLAME:
        options->flame = argument;
        break;
    case 'p':
        run->pid = parse_pid(state, argument);
        break;
    case OPTION_KERNEL:
        options->request.kernel_frames = true;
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
    case ARGP_KEY_END:
        if (run->argv == NULL && run->pid == 0)
            argp_error(state, "name a command to run, as in: prof-sample ./app");
        if (run->argv != NULL && run->pid != 0)
            argp_error(state, "give a command or --pid, not both; --duration limits the time");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* The recording is safe by now, so a failure here leaves the target's exit status alone. */
static void show(const struct record_options *options, const char *recording)
{
    const bool quiet = options->run.quiet;
    g_autoptr(GError) error = NULL;
    if (recording == NULL && options->flame != NULL)
        print_message("the recording went to a pipe, so there is no flame graph.\n"
                      "Draw it with `prof-sample flame`.");
    if (recording == NULL || options->job.is_rank)
        return;
    if ((!quiet && !summary_print_file(recording, stderr, &error)) ||
        (options->flame != NULL && !flame_write_file(recording, options->flame, &error)))
        print_failure(error);
    else if (options->flame != NULL && !quiet)
        print_message("wrote %s", options->flame);
}

static bool check_flame(const struct record_options *options, GError **error)
{
    if (options->flame != NULL && options->job.is_rank)
        return fail(error, "every rank would write the same --flame file.\n"
                           "Run `prof-sample flame` after the job.");
    return options->flame == NULL || flame_check_output(options->flame, error);
}

static int record_prepared(struct record_options *options)
{
    g_autoptr(GError) error = NULL;
    struct run_options *run = &options->run;
    spawn_take_over_process();
    if (!plan_for_target(options->request, run, &options->plan, &error))
        return print_failure(error);

    run->plan = &options->plan;
    run->job = &options->job;
    struct run_outcome outcome;
    if (!run_and_record(run, &outcome, &error)) {
        print_failure(error);
        return outcome.exit_status;
    }
    job_finish(&options->job, outcome.wait_status, run->quiet);
    show(options, outcome.readable_path);
    spawn_exit_like(outcome.wait_status);
}

static int record(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &request_argp}, {.argp = &job_argp}, {0}};
    static const struct argp argp = {
        OPTIONS, parse_option, "[--] COMMAND [ARG...]\n--pid PID",
        "Runs COMMAND and samples its call stacks, in every thread and child process.",
        .children = children};
    struct record_options options = {0};
    struct run_options *run = &options.run;
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);

    g_autoptr(GError) error = NULL;
    int status = EXIT_OWN_FAILURE;
    g_auto(GStrv) its_command = run->pid != 0 ? attached_command(run->pid, &error) : NULL;
    g_autofree char *program =
        run->pid == 0 ? spawn_find_program(run->argv[0], &status, &error) : NULL;
    if (error != NULL) {
        print_failure(error);
        return status;
    }
    run->program = program;
    run->argv = its_command != NULL ? its_command : run->argv;

    const bool is_prepared = job_prepare(&options.job, options.output, &error);
    g_autofree char *path G_GNUC_UNUSED = options.job.path;
    if (!is_prepared || !check_flame(&options, &error))
        return print_failure(error);
    if (!options.job.is_untouched)
        return record_prepared(&options);
    if (program == NULL)
        return EXIT_SUCCESS;
    elf_file_restore_sigbus();
    execvp(program, run->argv);
    print_message("cannot run %s: %s", program, g_strerror(errno));
    return EXIT_CANNOT_RUN;
}

COMMAND("record", "Run a command and sample its call stacks (the default)", record);
