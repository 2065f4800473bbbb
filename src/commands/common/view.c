#include "src/commands/common/view.h"

#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"

enum {
    OPTION_THREAD = 0x1000,
    OPTION_PROCESS,
    OPTION_RANK,
    OPTION_REGION,
    OPTION_TIME,
    OPTION_FOCUS,
    OPTION_IGNORE,
    OPTION_RUNNING,
    OPTION_WAITING,
    OPTION_FULL_NAMES,
    OPTION_RUNTIME_FRAMES,
    OPTION_UNDER_REGIONS,
    OPTION_UNDER_THREADS,
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Filters (a LIST has commas, and its names may have * and ?):", 10},
    {"event", 'e', "LIST", 0, "Only these events, in this order", 0},
    {"thread", OPTION_THREAD, "LIST", 0, "Only these threads, by id or name", 0},
    {"process", OPTION_PROCESS, "LIST", 0, "Only these processes, by id or program", 0},
    {"rank", OPTION_RANK, "LIST", 0, "Only these ranks, such as 0,4-7", 0},
    {"region", OPTION_REGION, "LIST", 0, "Only inside these regions, by name or outer/inner", 0},
    {"time", OPTION_TIME, "FROM-TO", 0, "Only this part of the run, such as 1.5-3 or 200ms-", 0},
    {"focus", OPTION_FOCUS, "FUNCTION", 0, "Only stacks with this function (name or regex)", 0},
    {"ignore", OPTION_IGNORE, "FUNCTION", 0, "Only stacks without it", 0},
    {"running", OPTION_RUNNING, NULL, 0, "Of wall samples, only those on a processor", 0},
    {"waiting", OPTION_WAITING, NULL, 0, "Of wall samples, only those off it", 0},
    {"full-names", OPTION_FULL_NAMES, NULL, 0, "Keep parameters and template arguments", 0},
    {"runtime-frames", OPTION_RUNTIME_FRAMES, NULL, 0,
     "Keep the frames within MPI, OpenMP and GPU runtimes", 0},
    {0},
};

static const struct argp_option root_options[] = {
    {"regions", OPTION_UNDER_REGIONS, NULL, 0, "Root each stack under its region path", 0},
    {"threads", OPTION_UNDER_THREADS, NULL, 0, "Root each stack under its thread", 0},
    {0},
};

/* Appends to a filter, so that an option given twice lets through what either does. */
static void add(const char **filter, const char *separator, const char *more)
{
    g_autofree char *joined = *filter != NULL ? g_strconcat(*filter, separator, more, NULL) : NULL;
    *filter = joined != NULL ? g_intern_string(joined) : more;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct view *view = state->input;
    struct profile_filter *filter = &view->request.filter;
    switch (key) {
    case 'e':
        add(&filter->events, ",", argument);
        return 0;
    case OPTION_THREAD:
        add(&filter->threads, ",", argument);
        return 0;
    case OPTION_PROCESS:
        add(&filter->processes, ",", argument);
        return 0;
    case OPTION_RANK:
        add(&filter->ranks, ",", argument);
        return 0;
    case OPTION_REGION:
        add(&filter->regions, ",", argument);
        return 0;
    case OPTION_FOCUS:
        add(&filter->focus, "\n", argument);
        return 0;
    case OPTION_IGNORE:
        add(&filter->ignore, "\n", argument);
        return 0;
    case OPTION_TIME:
        filter->time = argument;
        return 0;
    case OPTION_RUNNING:
        filter->only_running = true;
        return 0;
    case OPTION_WAITING:
        filter->only_waiting = true;
        return 0;
    case OPTION_FULL_NAMES:
        view->request.full_names = true;
        return 0;
    case OPTION_RUNTIME_FRAMES:
        view->request.runtime_frames = true;
        return 0;
    case OPTION_UNDER_REGIONS:
        view->request.under_regions = true;
        return 0;
    case OPTION_UNDER_THREADS:
        view->request.under_threads = true;
        return 0;
    case ARGP_KEY_ARGS:
        view->paths = (const char *const *)state->argv + state->next;
        return 0;
    case ARGP_KEY_END:
        if (filter->only_running && filter->only_waiting)
            filter->only_running = filter->only_waiting = false;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Hands the subcommand's input to its own parser, and the view to the other two. */
static error_t share_inputs(int key, G_GNUC_UNUSED char *argument, struct argp_state *state)
{
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    void *const *inputs = state->input;
    state->child_inputs[0] = inputs[0];
    state->child_inputs[1] = state->child_inputs[2] = inputs[1];
    return 0;
}

void view_parse(struct view *view, const struct argp *own, void *input, int argc, char **argv)
{
    const struct argp filters = {.options = options, .parser = parse_option};
    const struct argp roots = {.options = view->can_root ? root_options : NULL,
                               .parser = parse_option};
    const struct argp_child children[] = {{.argp = own}, {.argp = &filters}, {.argp = &roots}, {0}};
    const struct argp argp = {.parser = share_inputs, .children = children};
    argp_parse(&argp, argc, argv, 0, NULL, (void *[]){input, view});
}

/* Large arrays then grow without being copied, and each file reuses the pages of the last. */
void view_tune_allocator(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

const char *view_default_recording(void)
{
    struct stat run, job;
    if (stat(DEFAULT_JOB_DIRECTORY, &job) != 0)
        return DEFAULT_RECORDING;
    if (stat(DEFAULT_RECORDING, &run) != 0)
        return DEFAULT_JOB_DIRECTORY;
    return timespec_ns(job.st_mtim) > timespec_ns(run.st_mtim) ? DEFAULT_JOB_DIRECTORY
                                                               : DEFAULT_RECORDING;
}

/*
 * Under ssh, make or a scheduler, stdin is often a pipe that nobody will write to. So without an
 * argument, it is read only where there is no recording to show.
 */
static const char *default_path(void)
{
    const char *latest = view_default_recording();
    struct stat status;
    const bool is_fed =
        fstat(STDIN_FILENO, &status) == 0 &&
        (S_ISFIFO(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size > 0));
    if (is_fed && access(latest, F_OK) != 0)
        return "-";
    if (is_fed)
        print_message("reading %s; to read standard input, give - instead", latest);
    return latest;
}

struct profile *view_load(const struct view *view)
{
    view_tune_allocator();
    const char *const fallback[] = {view->paths == NULL ? default_path() : NULL, NULL};
    g_autoptr(GError) error = NULL;
    struct profile *profile =
        profile_load(view->paths != NULL ? view->paths : fallback, &view->request, &error);
    if (profile == NULL) {
        print_failure(error);
        return NULL;
    }
    for (uint32_t i = 0; i < profile->warnings->len; i++)
        print_message("%s", (const char *)profile->warnings->pdata[i]);
    return profile;
}

struct profile *view_load_one_event(const struct view *view)
{
    g_autoptr(Profile) profile = view_load(view);
    if (profile == NULL)
        return NULL;
    if (profile->event_count == 0) {
        print_message("%s has region times but no samples\n`prof-sample report` shows them.",
                      profile->runs[0].path);
        return NULL;
    }
    if (profile->event_count > 1)
        print_message("showing %s, the first of %u events; choose another with --event",
                      profile->events[0].info.name, profile->event_count);
    return g_steal_pointer(&profile);
}
