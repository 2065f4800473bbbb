#include "src/record/launch/supervise.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"

enum {
    IDLE_NS = SECOND_NS,
    REMAINING_POLL_NS = SECOND_NS / 10,
};

struct supervisor {
    struct supervision *supervision;
    uint64_t target_ended_ns; /* 0 while it runs. */
    int stop_signal;          /* What we are to stop with, or 0. */
    bool has_printed_notice, is_done;
};

static bool is_job_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool holds_terminal(pid_t target)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    const bool holds = tcgetpgrp(terminal) == getpgid(target);
    close(terminal);
    return holds;
}

static void on_target_status(struct supervisor *supervisor, int status)
{
    /* A shell waits for us, so we stop with the target. Elsewhere its children may need us. */
    const bool follows = WIFSTOPPED(status) && (is_job_stop(WSTOPSIG(status)) ||
                                                holds_terminal(supervisor->supervision->target));
    supervisor->stop_signal = follows ? WSTOPSIG(status) : 0;
    if (WIFEXITED(status) || WIFSIGNALED(status)) {
        supervisor->supervision->wait_status = status;
        supervisor->target_ended_ns = monotonic_ns();
        relay_stop(supervisor->supervision->relay);
    }
}

static void reap(struct supervisor *supervisor)
{
    struct supervision *supervision = supervisor->supervision;
    int status;
    struct rusage usage;
    pid_t child;
    while ((child = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0) {
        const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (child == supervision->relay->signal_monitor) {
            supervision->relay->signal_monitor = has_ended ? -1 : child;
            continue;
        }
        if (has_ended) {
            supervision->user_ns += timeval_ns(usage.ru_utime);
            supervision->system_ns += timeval_ns(usage.ru_stime);
        }
        if (child == supervision->target && supervisor->target_ended_ns == 0)
            on_target_status(supervisor, status);
    }
    supervisor->is_done |= child < 0;
}

static void on_signal(struct supervisor *supervisor, const siginfo_t *info)
{
    const int number = info->si_signo;
    if (number == SIGCHLD ||
        pause_handle_request(supervisor->supervision->pause_state, info, monotonic_ns()))
        return;
    if (supervisor->target_ended_ns == 0)
        relay_pass_on(supervisor->supervision->relay, supervisor->supervision->target, info);
    else if (is_job_stop(number))
        supervisor->stop_signal = number;
    else if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
        supervisor->is_done = true;
}

/*
 * After the target has ended, stops waiting once the processes that it left have all been idle for
 * a while. If the wait goes on, tells the user why.
 */
static void check_remaining_processes(struct supervisor *supervisor, uint64_t now_ns)
{
    const struct supervision *supervision = supervisor->supervision;
    const uint64_t active_ns = MAX(supervisor->target_ended_ns, *supervision->last_activity_ns);
    supervisor->is_done |= !supervision->wait_for_all && now_ns > active_ns + IDLE_NS;
    if (!supervisor->is_done && !supervisor->has_printed_notice && !supervision->quiet &&
        now_ns > supervisor->target_ended_ns + IDLE_NS) {
        print_message(
            "the command has ended, but what it started is still %s. Ctrl-C ends the recording.",
            supervision->wait_for_all ? "running" : "at work");
        supervisor->has_printed_notice = true;
    }
}

void supervise(struct supervision *supervision)
{
    struct supervisor supervisor = {.supervision = supervision};
    sigset_t all;
    sigfillset(&all);
    while (!supervisor.is_done) {
        const uint64_t now_ns = monotonic_ns();
        uint64_t wait_ns = pause_advance(supervision->pause_state, now_ns) - now_ns;
        if (supervisor.target_ended_ns != 0)
            wait_ns = MIN(wait_ns, REMAINING_POLL_NS);
        siginfo_t info;
        const struct timespec timeout = timespec_from_ns(wait_ns);
        if (sigtimedwait(&all, &info, &timeout) > 0)
            on_signal(&supervisor, &info);
        reap(&supervisor);
        if (supervisor.stop_signal != 0)
            relay_suspend(supervision->relay, supervision->target, supervisor.stop_signal);
        supervisor.stop_signal = 0;
        if (supervisor.target_ended_ns != 0)
            check_remaining_processes(&supervisor, monotonic_ns());
    }
}
