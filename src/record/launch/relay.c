#include "src/record/launch/relay.h"

#include <poll.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/proc.h"

enum {
    WATCH_INTERVAL_MS = 100
};

struct monitor_request {
    int signal;    /* Asks whether this signal is pending in the monitor; 0 for none. */
    pid_t watched; /* Until the next request, continue the launcher if this runs. Or 0. */
};

static bool is_stopped(pid_t pid)
{
    struct proc_stat stat;
    return proc_stat((uint32_t)pid, &stat) && stat.is_stopped;
}

static bool take_pending(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    return sigtimedwait(&only, NULL, &(struct timespec){0}) == number;
}

/* Answers requests until the launcher closes its end of the socket. */
static _Noreturn void run_signal_monitor(int socket, pid_t launcher)
{
    /* Under another name, `pkill prof-sample` still counts as a signal to us alone. */
    prctl(PR_SET_NAME, "signal-monitor");
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    dup2(socket, STDIN_FILENO);
    proc_close_from(STDIN_FILENO + 1);
    struct monitor_request request;
    while (read(STDIN_FILENO, &request, sizeof request) == sizeof request) {
        const bool had_it = request.signal != 0 && take_pending(request.signal);
        send(STDIN_FILENO, &had_it, sizeof had_it, 0);
        while (request.watched != 0 &&
               poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, WATCH_INTERVAL_MS) == 0)
            if (!is_stopped(request.watched))
                kill(launcher, SIGCONT);
    }
    _exit(0);
}

struct relay relay_start(void)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return (struct relay){-1, -1};
    const pid_t launcher = getpid(), signal_monitor = fork();
    if (signal_monitor == 0)
        run_signal_monitor(sockets[1], launcher);
    close(sockets[1]);
    /* A monitor that was stopped on its own must not hold us up. */
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    return (struct relay){signal_monitor, sockets[0]};
}

/* True if the monitor has had request.signal; false if not, or if it does not answer. */
static bool ask_monitor(const struct relay *relay, struct monitor_request request)
{
    bool answer = false;
    /* An answer that came too late must not pass for this one. */
    while (recv(relay->socket, &answer, sizeof answer, MSG_DONTWAIT) > 0)
        continue;
    return send(relay->socket, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
           read(relay->socket, &answer, sizeof answer) == sizeof answer && answer;
}

void relay_suspend(const struct relay *relay, pid_t target, int number)
{
    ask_monitor(relay, (struct monitor_request){.watched = target});
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, number);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    ask_monitor(relay, (struct monitor_request){0});
}

void relay_pass_on(const struct relay *relay, pid_t target, const siginfo_t *info)
{
    const bool reached_target =
        ask_monitor(relay, (struct monitor_request){.signal = info->si_signo}) &&
        getpgid(target) == getpgrp();
    const bool has_sender = info->si_code <= SI_USER;
    if (reached_target || (has_sender && (info->si_pid == target || info->si_pid == getpid() ||
                                          info->si_pid == relay->signal_monitor)))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(target, info->si_signo, info->si_value);
    else
        kill(target, info->si_signo);
}

void relay_stop(struct relay *relay)
{
    close(relay->socket);
    if (relay->signal_monitor > 0) {
        kill(relay->signal_monitor, SIGKILL);
        waitpid(relay->signal_monitor, NULL, 0);
    }
    *relay = (struct relay){-1, -1};
}
