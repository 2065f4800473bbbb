#include "src/record/launch/supervise.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"

enum {
    IDLE_NS = SECOND_NS,
    LINGERING_POLL_NS = SECOND_NS / 10,
};

struct watch {
    struct supervision *run;
    uint64_t target_ended_ns; /* 0 while it runs. */
    int stop_signal;          /* What we are to stop with, or 0. */
    bool has_told, is_done;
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

static void on_target_status(struct watch *watch, int status)
{
    /* A shell waits for us, so we stop with the target. Elsewhere its children may need us. */
    const bool follows =
        WIFSTOPPED(status) && (is_job_stop(WSTOPSIG(status)) || holds_terminal(watch->run->target));
    watch->stop_signal = follows ? WSTOPSIG(status) : 0;
    if (WIFEXITED(status) || WIFSIGNALED(status)) {
        watch->run->wait_status = status;
        watch->target_ended_ns = monotonic_ns();
        relay_stop(watch->run->relay);
    }
}

static void reap(struct watch *watch)
{
    struct supervision *run = watch->run;
    int status;
    struct rusage usage;
    pid_t child;
    while ((child = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0) {
        const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (child == run->relay->witness) {
            run->relay->witness = has_ended ? -1 : child;
            continue;
        }
        if (has_ended) {
            run->user_ns += timeval_ns(usage.ru_utime);
            run->system_ns += timeval_ns(usage.ru_stime);
        }
        if (child == run->target && watch->target_ended_ns == 0)
            on_target_status(watch, status);
    }
    watch->is_done |= child < 0;
}

static void on_signal(struct watch *watch, const siginfo_t *info)
{
    const int number = info->si_signo;
    if (number == SIGCHLD || pause_handle_request(watch->run->pause_state, info, monotonic_ns()))
        return;
    if (watch->target_ended_ns == 0)
        relay_pass_on(watch->run->relay, watch->run->target, info);
    else if (is_job_stop(number))
        watch->stop_signal = number;
    else if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
        watch->is_done = true;
}

static void judge_lingerers(struct watch *watch, uint64_t now_ns)
{
    const struct supervision *run = watch->run;
    const uint64_t active_ns = MAX(watch->target_ended_ns, *run->last_activity_ns);
    watch->is_done |= !run->wait_for_all && now_ns > active_ns + IDLE_NS;
    if (!watch->is_done && !watch->has_told && !run->quiet &&
        now_ns > watch->target_ended_ns + IDLE_NS) {
        print_message(
            "the command has ended, but what it started is still %s. Ctrl-C ends the recording.",
            run->wait_for_all ? "running" : "at work");
        watch->has_told = true;
    }
}

void supervise(struct supervision *supervision)
{
    struct watch watch = {.run = supervision};
    sigset_t all;
    sigfillset(&all);
    while (!watch.is_done) {
        const uint64_t now_ns = monotonic_ns();
        uint64_t wait_ns = pause_advance(supervision->pause_state, now_ns) - now_ns;
        if (watch.target_ended_ns != 0)
            wait_ns = MIN(wait_ns, LINGERING_POLL_NS);
        siginfo_t info;
        const struct timespec timeout = timespec_from_ns(wait_ns);
        if (sigtimedwait(&all, &info, &timeout) > 0)
            on_signal(&watch, &info);
        reap(&watch);
        if (watch.stop_signal != 0)
            relay_suspend(supervision->relay, supervision->target, watch.stop_signal);
        watch.stop_signal = 0;
        if (watch.target_ended_ns != 0)
            judge_lingerers(&watch, monotonic_ns());
    }
}
