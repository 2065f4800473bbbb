/* Programs that restrict what their own process may do. */

#include "target.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static void confine(struct sock_filter *rules, size_t size)
{
    const struct sock_fprog filter = {size / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (argument != NULL && strcmp(argument, "by-seccomp") == 0)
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

/* Calls that merely fail leave the sampler where it is, as do attempts that install nothing. */
PROGRAM(confines_itself_loosely)
{
    struct sock_filter rules[] = {LOAD_CALL, BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 0x40000000, 0, 1),
                                  RETURN(KILL_PROCESS), ON(reboot, ERRNO | EPERM), RETURN(ALLOW)};
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1 && errno == EINVAL);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
    confine(rules, sizeof rules);
    work();
    in_threads(1, just_work);
}

static volatile sig_atomic_t handled;

static void count_signal(int number)
{
    handled++;
}

/* Its filter kills for one call, or one argument, that the program never uses. */
PROGRAM(forbids)
{
    static const struct {
        const char *name;
        uint32_t call, argument, test, value;
    } RULES[] = {
        {"shared-mmap", SYS_mmap, 3, BPF_JSET, MAP_SHARED},
        {"thread-name", SYS_prctl, 0, BPF_JEQ, PR_GET_NAME},
        {"untraced-clone", SYS_clone, 0, BPF_JSET, CLONE_UNTRACED},
        {"unshare", SYS_unshare, 0, BPF_JGE},
        {"sigqueue", SYS_rt_sigqueueinfo, 0, BPF_JGE},
        {"ioctl", SYS_ioctl, 0, BPF_JGE},
        {"read", SYS_read, 0, BPF_JGE},
    };
    size_t i = 0;
    while (strcmp(RULES[i].name, argument) != 0)
        CHECK(++i < sizeof RULES / sizeof *RULES);
    struct sock_filter rules[] = {
        LOAD_CALL,
        ON(close_range, ERRNO | ENOSYS),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, RULES[i].call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args) + 8 * RULES[i].argument),
        BPF_JUMP(BPF_JMP | RULES[i].test | BPF_K, RULES[i].value, 0, 1),
        RETURN(KILL_PROCESS),
        RETURN(ALLOW),
    };
    work();
    sigset_t set = only(SIGURG);
    sigaddset(&set, SIGTRAP);
    handle(SIGURG, count_signal, 0);
    handle(SIGTRAP, count_signal, 0);
    sigprocmask(SIG_BLOCK, &set, NULL);
    confine(rules, sizeof rules);

    in_threads(1, just_work);
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    expect_success(child);
    kill(getpid(), SIGURG);
    kill(getpid(), SIGTRAP);
    CHECK(handled == 0);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    CHECK(handled == 2);
}

static _Atomic bool is_confined;

static void *burn_until_confined(void *unused)
{
    while (!is_confined)
        spin(30000);
    burn(WORK_MS / 4.0);
    _exit(0);
}

/* The filter comes down on another thread too, in the middle of its work. */
PROGRAM(confines_all_threads)
{
    struct sock_filter rules[] = {LOAD_CALL, ON(clock_gettime, ALLOW), ON(exit_group, ALLOW),
                                  RETURN(KILL_PROCESS)};
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    start_thread(burn_until_confined, NULL, 0);
    work();
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
    for (is_confined = true;;)
        spin(30000);
}

/* The child's filter must neither kill the program that it starts, nor stop the parent's samples.
 */
PROGRAM(confines_vfork_child)
{
    struct sock_filter rules[] = {LOAD_CALL, ON(shmat, KILL_PROCESS), ON(getpid, KILL_PROCESS),
                                  RETURN(ALLOW)};
    /* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
    const pid_t child = vfork();
    if (child == 0) {
        confine(rules, sizeof rules);
        execl(self, self, "nothing", NULL);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
    expect_success(child);
    in_threads(1, just_work);
}

static pthread_barrier_t all_started;

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&all_started);
    return NULL;
}

static long status_kib(const char *key)
{
    char status[4096] = "";
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(fread(status, 1, sizeof status - 1, file) != 0 && fclose(file) == 0);
    return strtol(strstr(status, key) + strlen(key), NULL, 10);
}

/* Old linkers left 2 MiB between a library's segments, which count as locked. */
static long library_gaps_kib(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned long bytes = 0;
    for (char line[1024], *rest; fgets(line, sizeof line, maps) != NULL;) {
        const unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        bytes += strncmp(rest, " ---p", 5) == 0 && strstr(rest, ".so") != NULL ? end - start : 0;
    }
    fclose(maps);
    return (long)(bytes >> 10);
}

/* Under the usual limit of 8 MiB. With the argument, it locks what it already has too. */
PROGRAM(locks_memory)
{
    /* Some processors need four times the stack. */
    const size_t smallest = PTHREAD_STACK_MIN,
                 stack_size = smallest > 32 << 10 ? smallest : 32 << 10;
    const size_t count = 40 * (32 << 10) / stack_size;
    pthread_t threads[count];
    if (argument != NULL && library_gaps_kib() > 4 << 10) {
        fputs("the gaps inside its libraries would fill the limit", stderr);
        exit(77);
    }
    pthread_barrier_init(&all_started, NULL, count + 1);
    CHECK(mlockall(MCL_FUTURE | (argument != NULL ? MCL_CURRENT : 0)) == 0);
    CHECK(argument == NULL || status_kib("VmLck:") > 1000);
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(wait_for_all, NULL, stack_size);
    CHECK(status_kib("VmLck:") < 8 << 10);
    wait_for_all(NULL);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_join(start_thread(just_work, NULL, stack_size), NULL);
}

/* A failure must leave earlier locks alone. Root does not fail. */
PROGRAM(locks_too_much)
{
    static char secret[1 << 16];
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){1 << 20, 1 << 20});
    CHECK(mlock(secret, sizeof secret) == 0);
    CHECK(mlockall(MCL_CURRENT) == 0 || errno == ENOMEM);
    CHECK(status_kib("VmLck:") >= 64);
    work();
}

/* Both exist on x86-64 alone. cpu_ms() reads no time-stamp counter. */
PROGRAM(forbids_time_stamps)
{
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    work();
    in_threads(1, just_work);
}

PROGRAM(checks_alignment)
{
    FOR_CPU_MS (WORK_MS) {
#ifdef __x86_64__
        __asm__ volatile("sub $128, %%rsp; pushf; orl $0x40000, (%%rsp); popf; add $128, %%rsp\n"
                         "mov $300000, %%ecx; 1: dec %%ecx; jnz 1b\n"
                         "sub $128, %%rsp; pushf; andl $~0x40000, (%%rsp); popf; add $128, %%rsp" ::
                             : "rcx", "cc");
#else
        spin(30000);
#endif
    }
}
