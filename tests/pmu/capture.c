/*
 * capture NAME UID COMMAND...: runs a command as that user, until all its processes have ended.
 * Leaves NAME.stdout, NAME.stderr and NAME.status, which holds the exit status, or minus the signal
 * that killed it (a shell cannot tell the two apart), or "hung".
 */

#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_S = 5 /* Of the guest's time: five billion instructions. */
};

static pid_t command;
static volatile sig_atomic_t has_hung;

static int create(const char *name, const char *suffix)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%s", name, suffix);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        err(1, "%s", path);
    return fd;
}

__attribute__((noreturn)) static void become(const char *name, uid_t user, char **words)
{
    if (setsid() < 0 || dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 ||
        dup2(create(name, "stdout"), STDOUT_FILENO) < 0 ||
        dup2(create(name, "stderr"), STDERR_FILENO) < 0)
        err(1, "cannot redirect %s", words[0]);
    if (setgroups(0, NULL) != 0 || setgid(user) != 0 || setuid(user) != 0)
        err(1, "cannot become user %u", user);
    execvp(words[0], words);
    err(1, "%s", words[0]);
}

static void give_up(int unused)
{
    (void)unused;
    has_hung = 1;
    kill(-command, SIGKILL);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: capture NAME UID COMMAND...");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    command = fork();
    if (command < 0)
        err(1, "fork");
    if (command == 0)
        become(argv[1], (uid_t)strtoul(argv[2], NULL, 10), argv + 3);

    /* Without SA_RESTART, so that it ends the wait. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    alarm(PATIENCE_S);
    int result = 0, status;
    for (pid_t ended; (ended = wait(&status)) > 0;)
        if (ended == command)
            result = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    if (has_hung)
        dprintf(create(argv[1], "status"), "hung");
    else
        dprintf(create(argv[1], "status"), "%d", result);
    return 0;
}
