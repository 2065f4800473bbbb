#include "src/record/launch/run.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "base/proc.h"
#include "src/record/launch/attached.h"
#include "src/record/launch/collection.h"
#include "src/record/launch/supervise.h"
#include "src/record/recorder/regions.h"
#include "src/record/session/spawn.h"
#include "symbols/naming.h"

enum {
    NOTABLE_SWITCH_NS = 5000000,
    NOTABLE_SWITCH_PERCENT = 10,
};

struct run {
    const struct run_options *options;
    struct run_outcome *outcome;
    struct recorder *recorder;
    struct collection *collection;
    struct pause_state pause_state;
    struct recording_totals totals;
};

static struct writer *open_recording(const struct run_options *options, GError **error)
{
    const struct plan *plan = options->plan;
    struct recording_event events[MAX_EVENTS];
    for (uint32_t i = 0; i < plan->config.event_count; i++) {
        const struct event_config *config = &plan->config.events[i];
        events[i] = (struct recording_event){
            .name = plan->events[i].event.name,
            .source = plan->from_outside ? OUTSIDE_NAME : source_name(config->source),
            .reason = plan->events[i].reason,
            .is_time = config->is_time,
            .is_wall = plan->events[i].event.is_wall,
            .includes_kernel =
                config->includes_kernel || (config->adds_kernel_time && plan->config.samples_ticks),
            .threshold = config->threshold,
        };
    }
    const struct recording_run run = {
        .argv = options->argv,
        .host = g_get_host_name(),
        .start_unix_ns = g_get_real_time() * 1000,
        .events = events,
        .event_count = plan->config.event_count,
    };
    return job_open_writer(options->job, run, error);
}

/* Whoever is at the other end of a pipe must see it close when the target closes it. */
static void let_go_of_stdin_and_stdout(void)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
        if (fcntl(fd, F_GETFD) == 0)
            dup2(null, fd);
    close(null);
}

static void warn_of_switches(const struct recording_totals *totals)
{
    const double percent =
        100.0 * (double)totals->switch_ns / (double)(totals->user_ns + totals->system_ns);
    if (percent >= NOTABLE_SWITCH_PERCENT && totals->switch_ns >= NOTABLE_SWITCH_NS)
        print_message("restarting the event at context switches took about %.0f%% of the CPU "
                      "time.\n--source timer has no such cost.",
                      fmin(percent, 99));
}

static void finish(struct run *run, struct recording_totals totals, uint64_t context_switches,
                   uint32_t pid)
{
    session_close(run->recorder->session);
    const char *program = basename(run->options->argv[0]);
    run->totals = collection_finish(run->collection, totals, context_switches,
                                    &(struct recording_thread){pid, pid, program, program});
    if (!run->options->quiet)
        warn_of_switches(&run->totals);
    if (run->options->only_region != NULL && !regions_saw_only_region(run->recorder->regions))
        print_message("no region named '%s' was entered, so nothing was kept.\n"
                      "Record without --region to see the names.",
                      run->options->only_region);
}

/* Totals of the children that have ended and been waited for. */
struct child_usage {
    uint64_t page_faults, context_switches;
};

static struct child_usage child_usage_since(struct child_usage earlier)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (struct child_usage){(uint64_t)(usage.ru_minflt + usage.ru_majflt) - earlier.page_faults,
                                (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw) -
                                    earlier.context_switches};
}

static bool follow_command(struct run *run, GError **error)
{
    const struct run_options *options = run->options;
    const bool from_outside = options->plan->from_outside;
    if (!collection_follow(run->collection, 0, error))
        return false;
    /* Orphans then come to us, and with them their CPU time. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct relay relay = relay_start();
    const struct spawn spawn = {options->program, options->argv, environ,
                                .session = from_outside ? NULL : run->recorder->session};
    const struct child_usage earlier = child_usage_since((struct child_usage){0});
    const pid_t target = spawn_program(&spawn, error);
    if (target < 0) {
        if (errno != 0)
            run->outcome->exit_status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        relay_stop(&relay);
        return false;
    }
    let_go_of_stdin_and_stdout();
    collection_start(run->collection);
    struct supervision supervision = {
        .target = target,
        .relay = &relay,
        .pause_state = &run->pause_state,
        .last_activity_ns = &run->recorder->last_activity_ns,
        .wait_for_all = options->wait_for_all,
        .quiet = options->quiet,
    };
    supervise(&supervision);
    run->outcome->wait_status = supervision.wait_status;
    const struct child_usage reaped = child_usage_since(earlier);

    finish(run,
           (struct recording_totals){.user_ns = supervision.user_ns,
                                     .system_ns = supervision.system_ns,
                                     .page_faults = reaped.page_faults,
                                     .wait_status = supervision.wait_status},
           reaped.context_switches, (uint32_t)target);
    return true;
}

static bool follow_process(struct run *run, GError **error)
{
    const struct run_options *options = run->options;
    if (!collection_follow(run->collection, options->pid, error))
        return false;
    collection_start(run->collection);
    g_autofree char *children = proc_children(options->pid);
    if (children[0] != '\0' && !options->quiet)
        print_message("the children that process %u already has are not sampled: %s", options->pid,
                      children);
    if (options->duration_ns == 0 && !options->quiet)
        print_message("sampling process %u until it ends. Ctrl-C ends the recording.",
                      options->pid);
    const uint64_t until_ns = options->duration_ns != 0
                                  ? monotonic_ns() + options->delay_ns + options->duration_ns
                                  : UINT64_MAX;
    finish(run, attached_wait(options->pid, &run->pause_state, until_ns), 0, options->pid);
    return true;
}

bool run_and_record(const struct run_options *options, struct run_outcome *outcome, GError **error)
{
    *outcome = (struct run_outcome){.exit_status = EXIT_OWN_FAILURE};
    const struct plan *plan = options->plan;
    g_autoptr(session) session = session_new(&plan->config, error);
    struct writer *writer = session != NULL ? open_recording(options, error) : NULL;
    if (writer == NULL)
        return false;
    for (uint32_t i = 0; i < plan->config.event_count; i++)
        session->published->periods[i] = plan->events[i].period;

    struct run run = {
        options, outcome,
        .recorder = recorder_new(session, plan, writer, monotonic_ns(), options->only_region)};
    pause_init(&run.pause_state, session->published, run.recorder->start_ns, options->delay_ns,
               options->pid == 0 ? options->duration_ns : 0);
    run.recorder->pause_state = &run.pause_state;
    run.collection = collection_new(run.recorder);
    const bool has_run =
        options->pid != 0 ? follow_process(&run, error) : follow_command(&run, error);
    const uint64_t ended_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    collection_free(run.collection);
    recorder_free(run.recorder);
    if (!has_run) {
        writer_discard(writer);
        return false;
    }
    outcome->readable_path = writer_readable_path(writer);
    /* A rank leaves to its job the names that any rank can look up. */
    writer_name_locations(writer, options->job->is_rank ? name_local_modules : name_all_modules);
    writer_store_problems(writer);
    run.totals.before_after_ns += clock_ns(CLOCK_PROCESS_CPUTIME_ID) - ended_cpu_ns;
    writer_set_totals(writer, &run.totals);
    return writer_finish(writer, error);
}
