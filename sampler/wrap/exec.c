/* Carries the sampler into each new program, and keeps our signal from following it there. */

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

#include "sampler/handler/signals/entry.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/session.h"
#include "sampler/setup/thread.h"
#include "sampler/wrap/exec.h"

WRAPS(execve);
WRAPS(execvpe);
WRAPS(fexecve);
WRAPS_VERSION(posix_spawn, posix_spawn, "GLIBC_2.15");
WRAPS_VERSION(posix_spawnp, posix_spawnp, "GLIBC_2.15");

struct launch {
    int (*call)(const struct launch *launch, char *const *environment);
    bool searches_path, replaces_process;
    int directory;
    const char *path;
    char *const *argv;
    int flags;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

const char *library_for(enum executable_kind kind)
{
    /* After a chroot or a change of user, the loader would complain on the program's stderr. */
    const char *library = process_library_path();
    return library != NULL && executable_can_preload(kind, library) &&
                   SYSCALL(faccessat, AT_FDCWD, library, R_OK) == 0 &&
                   session_is_within_reach(process_token().segment)
               ? library
               : NULL;
}

__attribute__((noinline)) static enum executable_kind inspect_by_name(const char *name)
{
    char buffer[PATH_MAX];
    const char *path = executable_search(name, buffer);
    return path != NULL ? executable_inspect(AT_FDCWD, path, process.published->loader)
                        : EXECUTABLE_PRELOADABLE;
}

/* A new program inherits the mask and SIG_IGN, so for a moment they are really the program's. */
static int call_as_program(const struct launch *launch, char *const *environment)
{
    static const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction installed;
    process.sigaction(process.signal, NULL, &installed);
    const bool ignores =
        process.program_action.sa_handler == SIG_IGN && installed.sa_sigaction == handle_signal;
    const signal_bits real = change_mask(SIG_BLOCK, 0), wanted = program_mask(real);
    if (ignores)
        process.sigaction(process.signal, &ignore, NULL);
    if (wanted != real)
        change_mask(SIG_SETMASK, wanted);

    const int result = launch->call(launch, environment);

    const int saved_errno = errno;
    if (ignores)
        install_handler();
    if (wanted != real)
        change_mask(SIG_SETMASK, real);
    if (launch->replaces_process)
        thread_resume();
    errno = saved_errno;
    return result;
}

/* For a program that cannot take the sampler. */
static int call_unpreloadable(const struct launch *launch, char *const *environment)
{
    if (launch->replaces_process) {
        const pid_t pid = (pid_t)SYSCALL(getpid);
        session_report_unpreloadable(pid, false);
        const int result = call_as_program(launch, environment);
        session_withdraw_unpreloadable(pid);
        return result;
    }
    pid_t child = 0;
    struct launch spawn = *launch;
    spawn.pid = launch->pid != NULL ? launch->pid : &child;
    const int error = call_as_program(&spawn, environment);
    if (error == 0)
        session_report_unpreloadable(*spawn.pid, false);
    return error;
}

static int start_program(const struct launch *launch, char *const *environment)
{
    if (!process_start() || is_sandboxed()) {
        /* The parent of a vfork child goes on with the same thread-local storage. */
        const bool was_sandboxed = is_sandboxed_child;
        is_sandboxed_child &= !launch->replaces_process;
        const int result = launch->call(launch, environment);
        is_sandboxed_child = was_sandboxed;
        return result;
    }
    const enum executable_kind kind =
        launch->searches_path
            ? inspect_by_name(launch->path)
            : executable_inspect(launch->directory, launch->path, process.published->loader);
    const char *library = library_for(kind);
    struct session_token token = process_token();
    /* A shell tries each directory of PATH in turn: only a real attempt is worth stopping for. */
    if (launch->replaces_process &&
        (launch->searches_path || launch->path[0] == '\0' ||
         SYSCALL(faccessat, launch->directory, launch->path, F_OK) != -ENOENT)) {
        token.pid = process.pid;
        token.accounted_ns = thread_stop_for_exec();
    }
    if (library == NULL && kind != EXECUTABLE_PRIVILEGED && launcher_is_reading())
        return call_unpreloadable(launch, environment);
    if (library == NULL)
        return call_as_program(launch, environment);

    /* On the stack, because a vfork child may not allocate. */
    const struct environment_size size = environment_measure(environment, library);
    char *entries[size.entries], text[size.text];
    return call_as_program(launch, environment_add(environment, library, &token, entries, text));
}

static int call_execve(const struct launch *launch, char *const *environment)
{
    return NEXT(execve)(launch->path, launch->argv, environment);
}

static int call_execvpe(const struct launch *launch, char *const *environment)
{
    return NEXT(execvpe)(launch->path, launch->argv, environment);
}

static int call_execveat(const struct launch *launch, char *const *environment)
{
    return (int)with_errno(SYSCALL(execveat, launch->directory, launch->path, launch->argv,
                                   environment, launch->flags));
}

static int call_fexecve(const struct launch *launch, char *const *environment)
{
    return NEXT(fexecve)(launch->directory, launch->argv, environment);
}

static int call_spawn(const struct launch *launch, char *const *environment)
{
    return (launch->searches_path ? NEXT(posix_spawnp) : NEXT(posix_spawn))(
        launch->pid, launch->path, launch->actions, launch->attributes, launch->argv, environment);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return start_program(&(struct launch){call_execve, false, true, AT_FDCWD, path, .argv = argv},
                         envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return start_program(&(struct launch){call_execvpe, true, true, AT_FDCWD, file, .argv = argv},
                         envp);
}

EXPORT_VERSION(wrapper_of_execveat, execveat, "GLIBC_2.34");
int wrapper_of_execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return start_program(
        &(struct launch){call_execveat, false, true, fd, path, argv, .flags = flags}, envp);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    return start_program(&(struct launch){call_fexecve, false, true, fd, "", .argv = argv}, envp);
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                       const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return start_program(&(struct launch){call_spawn, false, false, AT_FDCWD, path, argv, 0, pid,
                                          file_actions, attrp},
                         envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file,
                        const posix_spawn_file_actions_t *file_actions,
                        const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return start_program(&(struct launch){call_spawn, true, false, AT_FDCWD, file, argv, 0, pid,
                                          file_actions, attrp},
                         envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *argument = first; argument != NULL; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                                                     \
    EXPORT int name(const char *path, const char *arg, ...)                                        \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        const int result = exec_list(exec, path, arg, rest, has_environment);                      \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXEC_LIST(execlp, execvpe, false)
