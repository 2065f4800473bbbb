#include "src/sweep/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "bench/workload/trial.h"
#include "src/count/series.h"
#include "src/record/collectors/ring/ring_collector.h"
#include "src/record/session/helper_path.h"
#include "src/record/session/spawn.h"

enum {
    DRAIN_INTERVAL_MS = 25,
    STALL_FACTOR = 10,
    LONGEST_SLICE_SECONDS = 10,
};
static const double SHORTEST_STALL_SECONDS = 0.25;

struct runner {
    const struct workload *workload;
    struct plan plan;
    struct session *session;
    struct writer *writer;
    struct collector *rings;
    struct recorder *recorder;
    uint64_t interrupts;
    pid_t worker;
    int socket;
};

static bool start_sampler(struct runner *runner, GError **error)
{
    const struct recording_event event = {"", "", "", .threshold = 1};
    const struct recording_run run = {(char *[]){"", NULL}, "", .events = &event, .event_count = 1};
    if ((runner->session = session_new(&runner->plan.config, error)) == NULL ||
        (runner->writer = writer_open("/dev/null", &run, error)) == NULL)
        return false;
    runner->session->published->paused = runner->workload->has_empty_handler;
    runner->recorder =
        recorder_new(runner->session, &runner->plan, runner->writer, monotonic_ns(), NULL);
    runner->rings = ring_collector_new(runner->recorder);
    return true;
}

static bool start_worker(struct runner *runner, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket: %s", g_strerror(errno));
    runner->socket = ends[0];
    send(ends[0], &runner->workload->setup, sizeof runner->workload->setup, MSG_NOSIGNAL);
    g_autofree char *program = helper_path(WORKLOAD_PROGRAM);
    const struct spawn spawn = {program, (char *[]){program, "slices", NULL}, environ,
                                .session = runner->session, .stdout_fd = ends[1]};
    runner->worker = spawn_program(&spawn, error);
    close(ends[1]);
    return runner->worker > 0;
}

struct runner *runner_new(const struct workload *workload, const struct plan *plan, GError **error)
{
    struct runner *runner = g_new(struct runner, 1);
    *runner = (struct runner){.workload = workload, .socket = -1};
    if (plan != NULL)
        runner->plan = *plan;
    if (plan == NULL || start_sampler(runner, error))
        return runner;
    runner_free(runner);
    return NULL;
}

static void stop_worker(struct runner *runner)
{
    if (runner->worker > 0) {
        kill(runner->worker, SIGKILL);
        waitpid(runner->worker, NULL, 0);
    }
    runner->worker = 0;
}

void runner_free(struct runner *runner)
{
    stop_worker(runner);
    if (runner->socket >= 0)
        close(runner->socket);
    if (runner->rings != NULL)
        runner->rings->free(runner->rings);
    g_clear_pointer(&runner->recorder, recorder_free);
    g_clear_pointer(&runner->writer, writer_discard);
    g_clear_pointer(&runner->session, session_free);
    g_free(runner);
}

static double seconds_on(clockid_t clock)
{
    return (double)clock_ns(clock) / 1e9;
}

/*
 * Drains the rings until `fd` can be read. False if `clock` advances by `timeout_seconds` first, or
 * much more than that elapses. Without the sampler nothing can stall, so it then waits for ever.
 */
static bool await(struct runner *runner, int fd, clockid_t clock, double timeout_seconds)
{
    const double end = seconds_on(clock) + timeout_seconds;
    const double latest = seconds_on(CLOCK_MONOTONIC) + timeout_seconds + LONGEST_SLICE_SECONDS;
    while (poll(&(struct pollfd){fd, POLLIN, 0}, 1, DRAIN_INTERVAL_MS) <= 0) {
        if (runner->rings == NULL)
            continue;
        runner->rings->collect(runner->rings, false);
        if (seconds_on(clock) > end || seconds_on(CLOCK_MONOTONIC) > latest)
            return false;
    }
    return true;
}

static bool run_built_in_work(struct runner *runner, double seconds, struct slice *slice,
                              GError **error)
{
    if (runner->worker == 0 && !start_worker(runner, error))
        return false;
    clockid_t clock = CLOCK_MONOTONIC;
    clock_getcpuclockid(runner->worker, &clock);
    const double start = seconds_on(clock);
    const uint64_t length_ns = (uint64_t)(seconds * 1e9);
    send(runner->socket, &length_ns, sizeof length_ns, MSG_NOSIGNAL);
    const double timeout_seconds =
        MAX(STALL_FACTOR * seconds, SHORTEST_STALL_SECONDS) * runner->workload->setup.threads;
    if (!await(runner, runner->socket, clock, timeout_seconds)) {
        *slice = (struct slice){.seconds = seconds_on(clock) - start, .stalled = true};
        session_close(runner->session);
        stop_worker(runner);
        return true;
    }
    struct slice_result result;
    if (read(runner->socket, &result, sizeof result) != sizeof result)
        return fail(error,
                    "the workload ended early.\nTry fewer --threads, or `prof-sample doctor`.");
    *slice = (struct slice){.work = (double)result.units, .seconds = (double)result.ns / 1e9};
    return true;
}

struct exit_watch {
    pid_t child;
    int fd; /* Becomes readable when the child has ended. */
};

static void *watch_for_exit(void *argument)
{
    const struct exit_watch *watch = argument;
    siginfo_t ended;
    waitid(P_PID, (id_t)watch->child, &ended, WEXITED | WNOWAIT);
    eventfd_write(watch->fd, 1);
    return NULL;
}

static bool run_command(struct runner *runner, double seconds, struct slice *slice, GError **error)
{
    const struct workload *workload = runner->workload;
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const struct spawn spawn = {workload->program, workload->argv, environ,
                                .session = runner->session, .stdout_fd = null};
    const pid_t child = spawn_program(&spawn, error);
    close(null);
    if (child < 0)
        return false;
    /* Before Linux 5.3 there is no descriptor for a process, so a thread does the waiting. */
    struct exit_watch watch = {child, eventfd(0, EFD_CLOEXEC)};
    GThread *watcher = g_thread_new("exit", watch_for_exit, &watch);
    const bool stalled =
        watch.fd >= 0 && !await(runner, watch.fd, CLOCK_MONOTONIC, 1 + STALL_FACTOR * seconds);
    /* The handler then disarms itself, and the command runs to its end. */
    if (stalled)
        session_close(runner->session);
    g_thread_join(watcher);
    close(watch.fd);
    int status = 0;
    struct rusage usage;
    wait4(child, &status, 0, &usage);
    *slice = (struct slice){.work = !stalled, series_cpu_seconds(&usage), .stalled = stalled};
    return status == 0 ||
           fail(error, "%s failed (%s %d).\nA workload is run many times, and has to succeed.",
                workload->argv[0], WIFEXITED(status) ? "exit status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

bool runner_run(struct runner *runner, double seconds, struct slice *slice, GError **error)
{
    if (!(runner->workload->program != NULL ? run_command : run_built_in_work)(runner, seconds,
                                                                               slice, error))
        return false;
    if (runner->rings == NULL)
        return true;
    runner->rings->collect(runner->rings, false);
    if (runner->recorder->thread_count == 0)
        return fail(error, "the sampler did not start in the workload: it may be static, setuid or "
                           "in Go.\nName another command, or none for the built-in work.");
    const struct event_stats *sums = &runner->recorder->sums[0];
    slice->interrupts = (double)(sums->interrupts - runner->interrupts);
    runner->interrupts = sums->interrupts;
    return sums->unarmed == 0 ||
           fail(error, "a thread's counter could not be armed.\n"
                       "Try fewer --threads or sources, or raise `ulimit -l`.");
}

double runner_throttle_records(const struct runner *runner)
{
    const struct event_config *config = &runner->plan.config.events[0];
    const bool has_records =
        config->source == SOURCE_PAPI || (config->source == SOURCE_PERF && !config->is_time);
    return has_records ? (double)runner->recorder->sums[0].throttle_records : NAN;
}
