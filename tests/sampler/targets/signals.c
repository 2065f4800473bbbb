/* Programs that block, wait for, reset or use every signal, the sampler's among them. */

#include "target.h"

#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Those that one profiler or another takes. */
#define CONTESTED                                                                                  \
    {                                                                                              \
        SIGTRAP, SIGURG, SIGPROF, SIGIO, SIGSTKFLT, SIGRTMIN + 2, 0                                \
    }
#define FOR_EACH_CONTESTED(number)                                                                 \
    for (int numbers[] = CONTESTED, *next = numbers, number; ((number) = *next) != 0; next++)

static volatile sig_atomic_t received[NSIG];

static void count(int number)
{
    received[number]++;
}

static void block_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
}

static void print_mask(void)
{
    for (int number = 1; number < NSIG; number++)
        putchar('0' + is_blocked(number));
    putchar('\n');
}

FRAME static void *work_while_blocked(void *unused)
{
    print_mask();
    work();
    sigset_t pending = {0};
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    return NULL;
}

PROGRAM(blocks_all)
{
    block_all();
    work_while_blocked(NULL);
    in_threads(1, work_while_blocked);
    execl(self, self, "inherits_signals", NULL);
}

PROGRAM(inherits_signals)
{
    print_mask();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        putchar(action.sa_handler == SIG_DFL ? 'd' : action.sa_handler == SIG_IGN ? 'i' : '?');
    }
    putchar('\n');
    work();
}

PROGRAM(ignores_all)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_IGN);
    work();
    execl(self, self, "inherits_signals", NULL);
}

PROGRAM(blocks_by_other_means)
{
    const uint64_t all = UINT64_MAX, none = 0;
    uint64_t before;
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all) == 0);
    work();
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, &before, sizeof all) == 0);
    printf("%lx\n", before);

    const int old = sigblock(~0);
    work();
    printf("%x\n", sigsetmask(old));
    FOR_EACH_CONTESTED (number)
        sighold(number);
    work();
    FOR_EACH_CONTESTED (number) {
        print_mask();
        sigrelse(number);
    }
}

static void *print_own_mask(void *unused)
{
    print_mask();
    return NULL;
}

PROGRAM(blocks_one_by_one)
{
    FOR_EACH_CONTESTED (number) {
        const sigset_t set = only(number);
        handle(number, count, 0);
        sigprocmask(SIG_BLOCK, &set, NULL);
        in_threads(1, print_own_mask);
        raise(number);
        sigset_t pending;
        CHECK(sigpending(&pending) == 0 && sigismember(&pending, number));
        burn(2);
        CHECK(received[number] == 0);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        CHECK(received[number] == 1);

        sigset_t before;
        sigprocmask(SIG_BLOCK, &set, &before);
        kill(getpid(), number);
        CHECK(sigsuspend(&before) == -1 && received[number] == 2 && is_blocked(number));
        kill(getpid(), number);
        while (received[number] == 2)
            CHECK(ppoll(NULL, 0, NULL, &before) == -1 && is_blocked(number));
        sigprocmask(SIG_SETMASK, &before, NULL);
    }
    work();
}

PROGRAM(waits_on_all)
{
    block_all();
    sigset_t all;
    sigfillset(&all);
    const int fd = signalfd(-1, &all, SFD_NONBLOCK);
    struct signalfd_siginfo taken;
    FOR_CPU_MS (10) {
        spin(10000);
        CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
        CHECK(read(fd, &taken, sizeof taken) == -1);
    }
    work();
    FOR_EACH_CONTESTED (number) {
        kill(getpid(), number);
        CHECK(read(fd, &taken, sizeof taken) > 0 && taken.ssi_signo == (unsigned)number);
        burn(5);
        CHECK(read(fd, &taken, sizeof taken) == -1);
        siginfo_t info;
        kill(getpid(), number);
        CHECK(sigwaitinfo(&all, &info) == number && info.si_pid == getpid());
    }
    work();
}

PROGRAM(resets_all)
{
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
        sysv_signal(number, SIG_DFL);
        syscall(SYS_rt_sigaction, number, (long[4]){0}, NULL, 8);
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    work();
}

PROGRAM(handles_all)
{
    struct sigaction action = {.sa_handler = count, .sa_flags = SA_ONSTACK}, seen;
    sigfillset(&action.sa_mask);
    for (int number = 1; number < NSIG; number++) {
        action.sa_flags ^= SA_ONSTACK;
        sigaction(number, &action, NULL);
    }
    work();
    for (int number = 1; number < NSIG; number++) {
        if (sigaction(number, NULL, &seen) != 0 || seen.sa_handler != count)
            continue;
        raise(number);
        printf("%d: %d %x %lx\n", number, received[number], seen.sa_flags, seen.sa_mask.__val[0]);
        CHECK(signal(number, SIG_DFL) == count);
    }
}

FRAME static void work_in_handler(int number)
{
    sigset_t before;
    const sigset_t other = only(SIGUSR2);
    sigprocmask(SIG_BLOCK, &other, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    CHECK(is_blocked(number));
    burn(WORK_MS / 2.0);
    count(number);
}

static sigjmp_buf escape;

static void leave_handler(int number)
{
    count(number);
    siglongjmp(escape, 1);
}

PROGRAM(lives_in_handlers)
{
    FOR_EACH_CONTESTED (number) {
        handle(number, work_in_handler, SA_RESETHAND);
        raise(number);
        CHECK(received[number] == 1 && !is_blocked(number));
        CHECK(signal(number, leave_handler) == SIG_DFL);
    }
    for (volatile int round = 0; round < 4; round++) {
        if (sigsetjmp(escape, true) == 0)
            raise(round % 2 ? SIGTRAP : SIGURG);
        print_mask();
    }
    CHECK(received[SIGTRAP] == 3 && received[SIGURG] == 3);
}

static sem_t answered;
static _Atomic bool is_over;

static void answer(int number)
{
    count(number);
    sem_post(&answered);
}

static void *keep_busy(void *unused)
{
    while (!is_over)
        spin(1000);
    return NULL;
}

/* The kernel keeps one pending instance of a signal, so a sample could swallow the program's. */
PROGRAM(signals_a_busy_thread)
{
    enum {
        ROUNDS = 1500
    };
    sem_init(&answered, 0, 0);
    handle(SIGTRAP, answer, 0);
    handle(SIGURG, answer, 0);
    const pthread_t busy = start_thread(keep_busy, NULL, 0);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        pthread_kill(busy, round % 2 ? SIGTRAP : SIGURG);
        CHECK(sem_timedwait(&answered, &(struct timespec){.tv_sec = time(NULL) + 10}) == 0);
    }
    is_over = true;
    pthread_join(busy, NULL);
    CHECK(received[SIGTRAP] == ROUNDS && received[SIGURG] == ROUNDS);
    meet_a_tick();
    work();
}

enum {
    INTERRUPTIONS = 500
};

static void *interrupt_main_thread(void *unused)
{
    block_all();
    const int status = open("/proc/self/stat", O_RDONLY);
    for (int round = 0; round < INTERRUPTIONS; round++) {
        for (char fields[64] = ""; strstr(fields, ") S ") == NULL; usleep(1))
            CHECK(pread(status, fields, sizeof fields - 1, 0) > 0);
        kill(getpid(), SIGUSR1);
        CHECK(sem_timedwait(&answered, &(struct timespec){.tv_sec = time(NULL) + 10}) == 0);
    }
    return NULL;
}

/* A sample that comes with the program's signal must not decide whether the call restarts. */
PROGRAM(expects_interruption)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    sem_init(&answered, 0, 0);
    handle(SIGUSR1, count, 0);
    const pthread_t sender = start_thread(interrupt_main_thread, NULL, 0);
    for (int round = 0; round < INTERRUPTIONS; round++) {
        CHECK(read(ends[0], &(char){0}, 1) == -1 && errno == EINTR);
        sem_post(&answered);
    }
    pthread_join(sender, NULL);

    const sigset_t set = only(SIGUSR1);
    sigset_t before;
    sigprocmask(SIG_BLOCK, &set, &before);
    for (int round = 1; round <= 3000; round++) {
        raise(SIGUSR1);
        CHECK(sigsuspend(&before) == -1 && received[SIGUSR1] == INTERRUPTIONS + round);
    }
    meet_a_tick();
    work();
}

PROGRAM(profiles_itself)
{
    handle(SIGPROF, count, SA_RESTART);
    const struct timeval period = {.tv_usec = 10000};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
    work();
    while (received[SIGPROF] < 3)
        spin(1000);
    CHECK(received[SIGPROF] < 6);
}

static void step_over_trap(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_code > 0);
    count(number);
#if defined(__aarch64__)
    ((ucontext_t *)context)->uc_mcontext.pc += 4;
#endif
}

static void breakpoint(void)
{
#if defined(__aarch64__)
    __asm__ volatile("brk 0");
#else
    __asm__ volatile("int3");
#endif
}

PROGRAM(hits_breakpoints)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step_over_trap, .sa_flags = SA_SIGINFO},
              NULL);
    for (int round = 1; round <= 5000; round++) {
        breakpoint();
        CHECK(received[SIGTRAP] == round);
    }
    work();
    signal(SIGTRAP, SIG_IGN);
    breakpoint();
}

PROGRAM(dies_by_trap)
{
    work();
    raise(SIGURG);
    raise(SIGTRAP);
}

static volatile sig_atomic_t urgent_count;

static void count_urgent(int number)
{
    urgent_count++;
}

static pthread_barrier_t sent;

static void *take_one_of_two(void *is_last)
{
    if (is_last == NULL)
        return NULL;
    const sigset_t urgent = only(SIGURG);
    pthread_sigmask(SIG_BLOCK, &urgent, NULL);
    for (int i = 0; i < 4; i++)
        pthread_barrier_wait(&sent);
    burn(WORK_MS / 2.0);
    pthread_sigmask(SIG_UNBLOCK, &urgent, NULL);
    work();
    CHECK(urgent_count == 1);
    return NULL;
}

/* The thread follows brief ones, so its arming is deferred when the first signal comes. */
PROGRAM(merges_two_signals)
{
    handle(SIGURG, count_urgent, 0);
    for (int i = 0; i < 12; i++)
        in_threads(1, take_one_of_two);
    pthread_barrier_init(&sent, NULL, 2);
    const pthread_t thread = start_thread(take_one_of_two, &sent, 0);
    for (int i = 0; i < 4; i++) {
        pthread_barrier_wait(&sent);
        if (i == 0 || i == 2)
            CHECK(pthread_kill(thread, SIGURG) == 0);
    }
    pthread_join(thread, NULL);
}
