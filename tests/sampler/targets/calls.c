/* Programs that are particular about errno, descriptors, system calls and their environment. */

#include "target.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>

FRAME static void *watch_errno(void *unused)
{
    FOR_CPU_MS (WORK_MS) {
        errno = EDOM;
        spin(30000);
        CHECK(*(volatile int *)&errno == EDOM);
    }
    return NULL;
}

PROGRAM(reads_errno)
{
    CHECK(errno == 0);
    watch_errno(NULL);
    in_threads(1, watch_errno);
}

FRAME static void *just_work(void *unused)
{
    work();
    return NULL;
}

static void *do_nothing(void *unused)
{
    return NULL;
}

static _Atomic bool is_over;

static void *start_threads(void *unused)
{
    for (int i = 0; i < 100; i++)
        in_threads(1, do_nothing);
    is_over = true;
    return NULL;
}

PROGRAM(expects_lowest_descriptor)
{
    const pthread_t starter = start_thread(start_threads, NULL, 0);
    while (!is_over) {
        CHECK(dup(STDOUT_FILENO) == 3 && dup(STDERR_FILENO) == 4);
        CHECK(close(3) == 0 && close(4) == 0);
        usleep(10);
    }
    pthread_join(starter, NULL);
    meet_a_tick();
    work();
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory != NULL);
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
        puts(entry->d_name);
    closedir(directory);
}

PROGRAM(takes_all_descriptors)
{
    closefrom(3);
    work();
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], "mine", 4) == 4);
    for (int fd = 5; fd < 64; fd++)
        CHECK(dup2(ends[0], fd) == fd);
    in_threads(1, just_work);
    const pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    expect_success(child);
    char data[8];
    CHECK(read(ends[0], data, sizeof data) == 4);
}

PROGRAM(fears_interruption)
{
    const size_t size = 4 << 20;
    char *buffer = malloc(size);
    const int zero = open("/dev/zero", O_RDONLY), epoll = epoll_create1(0);
    struct epoll_event event;
    for (int round = 0; round < 400; round++) {
        spin(round * 37 % 20000);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0);
        CHECK(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, NULL) == 0);
        CHECK(epoll_wait(epoll, &event, 1, round % 64 == 0) == 0);
        CHECK(read(zero, buffer, size) == (ssize_t)size);
    }
    free(buffer);
    meet_a_tick();
    work();
}

FRAME static void long_call(void)
{
    const size_t size = 64 << 20;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(read(open("/dev/urandom", O_RDONLY), block, size) == (ssize_t)size);
}

PROGRAM(in_one_long_call)
{
    work();
    const double before_ms = cpu_ms();
    long_call();
    printf("%f\n", cpu_ms() - before_ms);
    work();
}

PROGRAM(prints_environment)
{
    for (char **entry = environ; *entry != NULL; entry++)
        puts(*entry);
    if (argument == NULL)
        execl(self, self, "prints_environment", "again", NULL);
    work();
}

static void confine(struct sock_filter *rules, size_t size)
{
    const struct sock_fprog filter = {size / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (argument != NULL)
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
    else
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define ON(name, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN(action)

/* A sandbox that kills for any call that the program does not make itself. */
PROGRAM(confines_itself)
{
    struct sock_filter rules[] = {LOAD_CALL, ON(clock_gettime, ALLOW), ON(exit_group, ALLOW),
                                  RETURN(KILL_PROCESS)};
    work();
    confine(rules, sizeof rules);
    burn(WORK_MS);
}

PROGRAM(confines_itself_loosely)
{
    struct sock_filter rules[] = {LOAD_CALL, ON(reboot, KILL_PROCESS), RETURN(ALLOW)};
    confine(rules, sizeof rules);
    work();
    in_threads(1, just_work);
}

/* Each runs until the thread's clock reaches `end_ms`. */
FRAME static void short_phase(double end_ms)
{
    while (cpu_ms() < end_ms)
        spin(5000);
}

FRAME static void long_phase(double end_ms)
{
    while (cpu_ms() < end_ms)
        spin(5000);
}

/* A quarter and three quarters of each cycle, whose length in milliseconds is the argument. */
PROGRAM(in_step)
{
    const double cycle_ms = strtod(argument, NULL), start_ms = cpu_ms();
    for (int cycle = 0; cycle * cycle_ms < 600; cycle++) {
        short_phase(start_ms + (cycle + 0.25) * cycle_ms);
        long_phase(start_ms + (cycle + 1) * cycle_ms);
    }
}

/* Overwrites all the shared memory that it can, as a wild pointer might. */
PROGRAM(scribbles)
{
    srandom(strtoul(argument, NULL, 10));
    work();
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t mappings = 0;
    for (char line[512], *rest; fgets(line, sizeof line, maps) != NULL;) {
        if (strstr(line, " rw-s ") == NULL || strstr(line, "/SYSV") == NULL)
            continue;
        uint32_t *words = (uint32_t *)strtoull(line, &rest, 16);
        const size_t count = (uint32_t *)strtoull(rest + 1, NULL, 16) - words;
        const long range = 1L << (1 + random() % 32), density = 1 + random() % 4;
        for (size_t i = 0; i < count && i < 1 << 20; i++)
            if (random() % density == 0)
                words[i] = (uint32_t)(2 * random() + random() % 2) % range;
        mappings++;
    }
    printf("%zu\n", mappings);
    burn(WORK_MS / 2.0);
    in_threads(2, do_nothing);
    usleep(50000);
}

PROGRAM(is_refused_segment)
{
    CHECK(shmat((int)strtol(argument, NULL, 10), NULL, SHM_RDONLY) == (void *)-1 &&
          errno == EACCES);
}
