/* Programs that fork, exec, spawn and die. */

#include "target.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>

static char *no_environment[] = {NULL};

FRAME static void in_child(pid_t child)
{
    if (child == 0) {
        work();
        _exit(0);
    }
    expect_success(child);
}

PROGRAM(forks)
{
    in_child(fork());
    in_child(_Fork());
    work();
}

PROGRAM(forks_past_the_library)
{
    in_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
    work();
}

PROGRAM(forks_large_heap)
{
    const size_t size = 64 << 20;
    char *heap = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(heap, size, MADV_NOHUGEPAGE);
    memset(heap, 1, size);
    for (int round = 0; round < 4; round++) {
        const pid_t child = fork();
        if (child == 0)
            _exit(0);
        expect_success(child);
    }
    meet_a_tick();
    work();
}

static void *do_nothing(void *unused)
{
    return NULL;
}

static void *fork_or_start_threads(void *index)
{
    for (int round = 0; round < 25; round++) {
        const pid_t child = (size_t)index % 2 ? fork() : -1;
        in_threads(1, do_nothing);
        if (child == 0)
            _exit(0);
        if (child > 0)
            expect_success(child);
    }
    return NULL;
}

PROGRAM(forks_among_threads)
{
    in_threads(4, fork_or_start_threads);
    meet_a_tick();
    work();
}

/* Each image blocks a signal past the C library, so that a sample is pending at its exec. */
PROGRAM(execs_with_sample_pending)
{
    const size_t left = argument != NULL ? strlen(argument) : 0;
    if (left == 0) {
        work();
        return;
    }
    ucontext_t context;
    volatile bool is_set = false;
    getcontext(&context);
    if (!is_set && left % 2) {
        is_set = true;
        sigfillset(&context.uc_sigmask);
        setcontext(&context);
    }
    burn(1);
    execl(self, self, "unblocks_and_execs", argument + 1, NULL);
}

PROGRAM(unblocks_and_execs)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execl(self, self, "execs_with_sample_pending", argument, NULL);
}

FRAME static void *exec_from_thread(void *unused)
{
    CHECK(execl("/dev/null", "null", NULL) == -1 && errno == EACCES);
    work();
    execl(self, self, "plain", NULL);
    return NULL;
}

PROGRAM(execs_from_thread)
{
    CHECK(execlp("no-such-program", "none", NULL) == -1 && errno == ENOENT);
    work();
    in_threads(1, exec_from_thread);
}

PROGRAM(spawns)
{
    char *argv[] = {self, "plain", NULL};
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execve(self, argv, no_environment);
        _exit(1);
    }
    expect_success(child);
    CHECK(posix_spawn(&child, self, NULL, NULL, argv, no_environment) == 0);
    expect_success(child);

    /* The oldest version of posix_spawn() would hand such a file to the shell. */
    char script[] = "script-XXXXXX";
    const int fd = mkstemp(script);
    CHECK(write(fd, "exit\n", 5) == 5 && fchmod(fd, 0700) == 0 && close(fd) == 0);
    CHECK(posix_spawn(&child, script, NULL, NULL, argv, no_environment) == ENOEXEC);
    unlink(script);

    char *command;
    CHECK(asprintf(&command, "'%s' plain; echo \"$0 $# $LD_PRELOAD\"; exit 3", self) > 0);
    CHECK(system(command) == 3 << 8);
    FILE *pipe = popen(command, "w");
    CHECK(pipe != NULL && pclose(pipe) == 3 << 8);
    free(command);
    work();
    clearenv();
    fexecve(open(self, O_RDONLY), argv, no_environment);
}

PROGRAM(many_processes)
{
    for (long left = strtol(argument, NULL, 10); left > 0; left--) {
        pid_t child;
        CHECK(posix_spawn(&child, self, NULL, NULL, (char *[]){self, "brief", NULL}, environ) == 0);
        expect_success(child);
    }
}

PROGRAM(brief)
{
    burn(0.5);
}

/* Ends in the way that the argument names. */
PROGRAM(dies)
{
    work();
    if (strcmp(argument, "_exit") == 0)
        _exit(7);
    if (strcmp(argument, "abort") == 0)
        abort();
    if (strcmp(argument, "crash") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    raise(SIGKILL);
}

PROGRAM(daemonises)
{
    CHECK(daemon(true, true) == 0);
    closefrom(0);
    work();
}

PROGRAM(drops_privilege)
{
    CHECK(getuid() != 0 || setuid(65534) == 0);
    pid_t children[20];
    for (size_t i = 0; i < 20; i++) {
        children[i] = fork();
        if (children[i] == 0) {
            burn(WORK_MS / 4.0);
            usleep(20000);
            _exit(0);
        }
    }
    for (size_t i = 0; i < 20; i++)
        expect_success(children[i]);
}

FRAME static void first(void)
{
    work();
}

FRAME static void second(void)
{
    work();
}

static void report_signal(int number)
{
    char line[] = "got ?\n";
    line[4] = (char)('@' + number);
    CHECK(write(STDOUT_FILENO, line, sizeof line - 1) > 0);
}

/* Does as each line of its input says, and answers, so that a test can act in between. */
PROGRAM(obeys)
{
    printf("pid %d\n", getpid());
    for (char line[16]; fgets(line, sizeof line, stdin) != NULL; puts("done")) {
        const int number = (int)strtol(line + 1, NULL, 10);
        if (line[0] == '1')
            first();
        else if (line[0] == '2')
            second();
        else if (line[0] == 'b')
            burn(number);
        else if (line[0] == 'h')
            handle(number, report_signal, SA_RESTART);
        else if (line[0] == 'r')
            raise(number);
        else if (line[0] == 'x')
            CHECK(system("exit 0") == 0);
    }
}
