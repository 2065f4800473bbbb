#include "src/launch/relay.h"

#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Answers, for each signal that it is asked about, whether it has had one. Ends when we do. */
static _Noreturn void be_witness(int socket)
{
    /* Under another name, `pkill prof-sample` still counts as a signal to us alone. */
    prctl(PR_SET_NAME, "signal-witness");
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    int number;
    while (read(STDIN_FILENO, &number, sizeof number) == sizeof number) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        const bool had_it = sigtimedwait(&only, NULL, &(struct timespec){0}) == number;
        send(STDIN_FILENO, &had_it, sizeof had_it, 0);
    }
    _exit(0);
}

struct relay relay_start(void)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return (struct relay){-1, -1};
    const pid_t witness = fork();
    if (witness == 0)
        be_witness(sockets[1]);
    close(sockets[1]);
    /* A witness that was stopped on its own must not hold us up. */
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    return (struct relay){witness, sockets[0]};
}

static bool went_to_group(const struct relay *relay, int number)
{
    bool had_it = false;
    return send(relay->socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           read(relay->socket, &had_it, sizeof had_it) == sizeof had_it && had_it;
}

void relay_pass_on(const struct relay *relay, pid_t target, const siginfo_t *info)
{
    const bool reached_target =
        went_to_group(relay, info->si_signo) && getpgid(target) == getpgrp();
    const bool has_sender = info->si_code <= SI_USER;
    if (reached_target || (has_sender && (info->si_pid == target || info->si_pid == getpid())))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(target, info->si_signo, info->si_value);
    else
        kill(target, info->si_signo);
}

void relay_stop(struct relay *relay)
{
    close(relay->socket);
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, 0);
    }
    *relay = (struct relay){-1, -1};
}
