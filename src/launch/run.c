#include "src/launch/run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/command.h"
#include "src/launch/spawn.h"
#include "src/launch/supervise.h"

enum {
    /* Until we have learned a page of code, each sample in it costs a copy of the stack. */
    LEARNING_SLEEP_NS = 2000000,
    LONGEST_SLEEP_NS = 32000000,
    FLUSH_INTERVAL_NS = 900000000,
};

struct run {
    struct session *session;
    struct writer *writer;
    struct drain *drain;
    struct gate gate;
    uint64_t start_ns, start_cpu_ns;
    _Atomic bool is_over;
};

static uint64_t own_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static void write_totals(struct run *run, struct recording_totals totals)
{
    const uint64_t now_ns = session_now_ns();
    totals.elapsed_ns = now_ns - run->start_ns;
    totals.paused_ns = gate_paused_ns(&run->gate, now_ns);
    totals.launcher_cpu_ns = own_cpu_ns() - run->start_cpu_ns;
    drain_update_totals(run->drain, &totals);
    writer_set_totals(run->writer, &totals);
}

static gpointer keep_draining(gpointer argument)
{
    struct run *run = argument;
    _Atomic uint32_t *asleep = &run->session->control->launcher_asleep;
    uint64_t flushed_ns = run->start_ns;
    long sleep_ns = LEARNING_SLEEP_NS;
    for (;;) {
        /* Set first: whoever clears it from here on has made work for the next round. */
        *asleep = 1;
        if (run->is_over)
            return NULL;
        sleep_ns =
            drain_rings(run->drain) ? LEARNING_SLEEP_NS : MIN(2 * sleep_ns, LONGEST_SLEEP_NS);
        if (session_now_ns() - flushed_ns >= FLUSH_INTERVAL_NS) {
            write_totals(run, (struct recording_totals){.wait_status = -1});
            writer_flush(run->writer);
            flushed_ns = session_now_ns();
        }
        syscall(SYS_futex, asleep, FUTEX_WAIT, 1, &(struct timespec){.tv_nsec = sleep_ns});
    }
}

static struct writer *open_recording(const struct run_options *options, GError **error)
{
    const struct plan *plan = options->plan;
    struct recording_event events[MAX_EVENTS];
    for (uint32_t i = 0; i < plan->config.event_count; i++) {
        const struct event_config *config = &plan->config.events[i];
        events[i] = (struct recording_event){
            .name = plan->events[i].event.name,
            .source = source_name(config->source),
            .reason = plan->events[i].reason,
            .is_time = config->is_time,
            .includes_kernel = config->includes_kernel,
            .threshold = config->threshold,
        };
    }
    const struct recording_run run = {
        .argv = options->argv,
        .host = g_get_host_name(),
        .start_unix_ns = g_get_real_time() * 1000,
        .job = options->job,
        .rank = options->rank,
        .rank_count = options->rank_count,
        .events = events,
        .event_count = plan->config.event_count,
    };
    return writer_open(options->output, &run, error);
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

static int follow_target(struct run *run, const struct run_options *options, struct relay *relay,
                         pid_t target)
{
    let_go_of_stdin_and_stdout();
    run->drain =
        drain_new(run->session, options->plan, run->writer, run->start_ns, options->only_region);
    GThread *drainer = g_thread_new("drain", keep_draining, run);
    struct supervision supervision = {
        .target = target,
        .relay = relay,
        .gate = &run->gate,
        .drain = run->drain,
        .wait_for_all = options->wait_for_all,
        .quiet = options->quiet,
    };
    supervise(&supervision);

    session_close(run->session);
    run->is_over = true;
    run->session->control->launcher_asleep = 0;
    syscall(SYS_futex, &run->session->control->launcher_asleep, FUTEX_WAKE, 1);
    g_thread_join(drainer);

    drain_rings(run->drain);
    drain_add_unprofiled(run->drain, supervision.user_ns + supervision.system_ns, (uint32_t)target,
                         basename(options->program));
    write_totals(run, (struct recording_totals){.user_ns = supervision.user_ns,
                                                .system_ns = supervision.system_ns,
                                                .wait_status = supervision.wait_status});
    if (options->only_region != NULL && !drain_saw_only_region(run->drain))
        command_say("no region named '%s' was entered, so nothing was kept.\n"
                    "Record without --region to see the names.",
                    options->only_region);
    drain_free(run->drain);
    return supervision.wait_status;
}

bool run_and_record(const struct run_options *options, struct run_outcome *outcome, GError **error)
{
    *outcome = (struct run_outcome){.exit_status = EXIT_OWN_FAILURE};
    g_autoptr(session) session = session_new(&options->plan->config, error);
    struct run run = {.session = session};
    if (session == NULL || (run.writer = open_recording(options, error)) == NULL)
        return false;
    for (uint32_t i = 0; i < options->plan->config.event_count; i++)
        session->control->periods[i] = options->plan->events[i].period;

    /* Orphans then come to us, and with them their CPU time. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct relay relay = relay_start();
    run.start_ns = session_now_ns();
    run.start_cpu_ns = own_cpu_ns();
    gate_init(&run.gate, session->control, run.start_ns, options->delay_ns, options->duration_ns);
    const struct spawn spawn = {options->program, options->argv, environ, .session = session};
    const pid_t target = spawn_program(&spawn, error);
    if (target < 0) {
        if (errno != 0)
            outcome->exit_status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        relay_stop(&relay);
        writer_discard(run.writer);
        return false;
    }
    outcome->wait_status = follow_target(&run, options, &relay, target);
    outcome->readable_path = writer_readable_path(run.writer);
    return writer_finish(run.writer, error);
}
