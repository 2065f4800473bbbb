/* Programs that take an EINTR, or a short read or write, for an error. */

#include "target.h"

#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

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

static int ends[2];

enum {
    MESSAGES = 1500,
    MESSAGE_SIZE = 3000,
};

static void *receive_slowly(void *unused)
{
    char message[MESSAGE_SIZE];
    for (int i = 0; i < MESSAGES; i++) {
        CHECK(recv(ends[1], message, sizeof message, MSG_WAITALL) == sizeof message);
        spin(i * 37 % 20000);
    }
    return NULL;
}

/* With the argument, the sockets have timeouts, so SA_RESTART does not cover them. */
PROGRAM(fears_short_transfers)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)) == 0);
    const struct timeval timeout = {.tv_sec = 50};
    for (int i = 0; i < 2 && argument != NULL; i++)
        CHECK(setsockopt(ends[i], SOL_SOCKET, i == 0 ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout,
                         sizeof timeout) == 0);
    const pthread_t receiver = start_thread(receive_slowly, NULL, 0);
    char message[MESSAGE_SIZE], noise[1 << 13];
    for (int i = 0; i < MESSAGES; i++) {
        CHECK(i % 8 != 0 || getrandom(noise, sizeof noise, 0) == sizeof noise);
        CHECK(write(ends[0], memset(message, i, sizeof message), sizeof message) == sizeof message);
    }
    pthread_join(receiver, NULL);
    meet_a_tick();
    work();
}

/* Alone, a wait goes on after a stop. A signal that was held for its return would end it. */
PROGRAM(is_stopped_in_waits)
{
    static struct pollfd many[1000];
    for (size_t i = 0; i < sizeof many / sizeof *many; i++)
        many[i].fd = -1;
    const pid_t child = fork();
    if (child == 0) {
        FOR_CPU_MS (WORK_MS / 2.0)
            CHECK(ppoll(many, sizeof many / sizeof *many, &(struct timespec){.tv_nsec = 1000},
                        NULL) == 0);
        _exit(0);
    }
    int status = -1;
    while (kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child &&
           WIFSTOPPED(status)) {
        kill(child, SIGCONT);
        usleep(200);
    }
    CHECK(status == 0);
    meet_a_tick();
    work();
}

#ifdef __x86_64__
#define SLEEP_INLINE(result, time)                                                                 \
    __asm__ volatile("mov %1, %%eax; syscall"                                                      \
                     : "=a"(result)                                                                \
                     : "i"(SYS_nanosleep), "D"(time), "S"(0)                                       \
                     : "rcx", "r11", "memory")
#else
#define SLEEP_INLINE(result, time) ((result) = syscall(SYS_nanosleep, time, NULL))
#endif

PROGRAM(sleeps_past_the_library)
{
    for (int round = 0; round < 100; round++) {
        const struct timespec time = {.tv_nsec = 100000};
        long result = 0;
        spin(round * 370 % 40000);
        CHECK(syscall(SYS_nanosleep, &time, NULL) == 0);
        SLEEP_INLINE(result, &time);
        CHECK(result == 0);
    }
    meet_a_tick();
    work();
}

/* As PostgreSQL's backends wake each other. */
PROGRAM(reads_signalfd)
{
    const sigset_t set = only(SIGURG);
    sigprocmask(SIG_BLOCK, &set, NULL);
    const int fd = signalfd(-1, &set, SFD_NONBLOCK);
    struct signalfd_siginfo info;
    for (int round = 0; round < 2; round++) {
        kill(getpid(), SIGURG);
        work();
        CHECK(read(fd, &info, sizeof info) == sizeof info && info.ssi_code == SI_USER);
        CHECK(read(fd, &info, sizeof info) == -1 && errno == EAGAIN);
    }
    CHECK(is_blocked(SIGURG) && !is_blocked(SIGWINCH));
}

static sem_t is_about_to_wait;

static void do_nothing(int number)
{
}

static void *wait_for_signal(void *unused)
{
    sem_post(&is_about_to_wait);
    CHECK(pause() == -1 && errno == EINTR);
    CHECK(!is_blocked(SIGURG));
    return NULL;
}

/* The handler comes after the wait has begun. */
PROGRAM(wakes_an_old_wait)
{
    sem_init(&is_about_to_wait, 0, 0);
    const pthread_t waiter = start_thread(wait_for_signal, NULL, 0);
    sem_wait(&is_about_to_wait);
    work();
    handle(SIGURG, do_nothing, 0);
    while (pthread_tryjoin_np(waiter, NULL) != 0) {
        pthread_kill(waiter, SIGURG);
        usleep(1000);
    }
}
