/* `prof-sample pause` and `resume` turn recording off and on in a launcher that is running. */

#include "src/record/session/pause.h"
#include "src/commands/common/command.h"

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "give the pid of the prof-sample that is recording");
    if (key != ARGP_KEY_ARG || state->arg_num > 0)
        return ARGP_ERR_UNKNOWN;
    if (!g_ascii_string_to_signed(argument, 10, 1, G_MAXINT, state->input, NULL))
        argp_error(state, "'%s' is not a process id", argument);
    return 0;
}

static int ask(int argc, char **argv, bool paused)
{
    const struct argp argp = {
        .parser = parse_option,
        .args_doc = "PID",
        .doc = paused ? "Stops the prof-sample with this PID from recording. Its command runs on."
                      : "Lets the prof-sample with this PID record again.",
    };
    gint64 pid = 0;
    argp_parse(&argp, argc, argv, 0, NULL, &pid);
    g_autoptr(GError) error = NULL;
    return pause_request((pid_t)pid, paused, &error) ? 0 : print_failure(error);
}

static int pause_recording(int argc, char **argv)
{
    return ask(argc, argv, true);
}

static int resume_recording(int argc, char **argv)
{
    return ask(argc, argv, false);
}

COMMAND("pause", "Pause a recording that is under way", pause_recording);
COMMAND("resume", "Resume a paused recording", resume_recording);
