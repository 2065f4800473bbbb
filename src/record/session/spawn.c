#include "src/record/session/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "elf/file.h"
#include "sampler/setup/executable.h"
#include "src/record/session/helper_path.h"

/* What spawn_take_over_process() changed, for children to get back. */
static struct {
    bool taken_over;
    sigset_t mask;
    sighandler_t on_child;
    struct rlimit descriptors;
} inherited;

char *spawn_find_program(const char *name, int *status, GError **error)
{
    char buffer[PATH_MAX];
    const char *path = executable_search(name, buffer);
    *status = EXIT_NOT_FOUND;
    if (path == NULL && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        fail(error, "%s: command not found in PATH.\nFor the file here, type ./%s", name, name);
    else if (path == NULL)
        fail(error,
             "%s: command not found.\nCheck its spelling and PATH, or see `prof-sample --help`.",
             name);
    else if (access(path, F_OK) != 0 && errno != EACCES)
        fail(error, "cannot run %s: %s.\nCheck the path, or build the program first.", name,
             g_strerror(errno));
    else if (g_file_test(path, G_FILE_TEST_IS_DIR) || access(path, X_OK) != 0) {
        *status = EXIT_CANNOT_RUN;
        fail(error, "cannot run %s: it is not an executable file.\nName a program, or chmod +x it.",
             name);
    } else
        return g_strdup(path);
    return NULL;
}

void spawn_take_over_process(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    inherited.on_child = signal(SIGCHLD, SIG_DFL);
    getrlimit(RLIMIT_NOFILE, &inherited.descriptors);
    const rlim_t most = inherited.descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    inherited.taken_over = true;

    /* With stderr closed, the recording could take its number, and our messages would go there. */
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
}

static _Noreturn void exec_in_child(const struct spawn *spawn, char *const *environment,
                                    int report_fd)
{
    if (spawn->stdout_fd != 0) {
        dup2(spawn->stdout_fd, STDOUT_FILENO);
        fcntl(STDOUT_FILENO, F_SETFD, 0);
    }
    elf_file_restore_sigbus();
    if (inherited.taken_over) {
        setrlimit(RLIMIT_NOFILE, &inherited.descriptors);
        signal(SIGCHLD, inherited.on_child);
        sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
    }
    /* Unlike execve(), this hands a script without "#!" to the shell. */
    execvpe(spawn->path, spawn->argv, environment);
    (void)!write(report_fd, &errno, sizeof errno);
    _exit(EXIT_CANNOT_RUN);
}

/* A successful exec closes the pipe, and a failed one sends its errno through it. */
static pid_t fork_and_exec(const struct spawn *spawn, char *const *environment)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0)
        exec_in_child(spawn, environment, report[1]);
    int failure = errno;
    close(report[1]);
    if (read(report[0], &failure, sizeof failure) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(report[0]);
    errno = failure;
    return child;
}

pid_t spawn_program(const struct spawn *spawn, GError **error)
{
    g_autofree char *library = helper_path(SAMPLER_LIBRARY);
    const bool is_readable = access(library, R_OK) == 0;
    if (!is_readable || strpbrk(library, environment_needs_search(library) ? ":;" : ":") != NULL) {
        fail(error, "cannot preload %s.\n%s", library,
             is_readable ? "Install prof-sample at a path without colons or semicolons."
                         : "It is missing or unreadable: install prof-sample again.");
        errno = 0;
        return -1;
    }
    const struct environment_size size = environment_measure(spawn->environment, library);
    g_autofree char **entries = g_new(char *, size.entries);
    g_autofree char *text = g_malloc(size.text);
    const pid_t child = fork_and_exec(
        spawn, spawn->session == NULL ? spawn->environment
                                      : environment_add(spawn->environment, library,
                                                        &spawn->session->token, entries, text));
    const int failure = errno;
    if (child < 0)
        fail(error, "cannot run %s: %s.%s", spawn->argv[0], g_strerror(failure),
             failure == ENOENT
                 ? "\nIts interpreter is missing: check its #! line for a typo or CRLF."
                 : "");
    errno = failure;
    return child;
}

_Noreturn void spawn_exit_like(int wait_status)
{
    fflush(NULL);
    if (WIFSIGNALED(wait_status)) {
        /* A shell tells a death by Ctrl-C from exit status 130. The core was the target's. */
        const int number = WTERMSIG(wait_status);
        prctl(PR_SET_DUMPABLE, 0);
        signal(number, SIG_DFL);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        raise(number);
        _exit(128 + number);
    }
    exit(WEXITSTATUS(wait_status));
}
