/* Programs that take an EINTR, or a short read or write, for an error. */

#include "target.h"

#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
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
        CHECK((round % 4 ? read(zero, buffer, size)
                         : preadv(zero, &(struct iovec){buffer, size}, 1, 0)) == (ssize_t)size);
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
        for (size_t at = 0; at < sizeof message; at++)
            CHECK(message[at] == (char)(at + i));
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
        for (size_t at = 0; at < sizeof message; at++)
            message[at] = (char)(at + i);
        const struct iovec parts[] = {{message, 100},
                                      {message + 100, 0},
                                      {message + 100, MESSAGE_SIZE - 200},
                                      {message + MESSAGE_SIZE - 100, 100}};
        CHECK((i % 2 ? write(ends[0], message, sizeof message) : writev(ends[0], parts, 4)) ==
              sizeof message);
    }
    pthread_join(receiver, NULL);
    meet_a_tick();
    work();
}

static void *answer_in_halves(void *unused)
{
    for (char question; read(ends[1], &question, 1) == 1 && question != '.';) {
        CHECK(write(ends[1], "123", 3) == 3);
        usleep(3000);
        CHECK(write(ends[1], "45\n", 3) == 3);
    }
    return NULL;
}

/* From a raw terminal, or through stdio, whose reads pass by any wrapper, from a socket with a
 * timeout. */
PROGRAM(awaits_whole_answers)
{
    const bool is_terminal = strcmp(argument, "terminal") == 0;
    if (is_terminal) {
        struct termios modes;
        CHECK((ends[1] = posix_openpt(O_RDWR | O_NOCTTY)) >= 0 && unlockpt(ends[1]) == 0);
        CHECK(tcgetattr(ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY), &modes) == 0);
        cfmakeraw(&modes);
        modes.c_cc[VMIN] = 6;
        CHECK(tcsetattr(ends[0], TCSANOW, &modes) == 0);
    } else {
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
        CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 50},
                         sizeof(struct timeval)) == 0);
    }
    FILE *stream = fdopen(ends[0], "r");
    const pthread_t other = start_thread(answer_in_halves, NULL, 0);
    for (int round = 0; round < 8; round++) {
        char answer[7] = "";
        burn(2);
        CHECK(write(ends[0], "?", 1) == 1);
        CHECK(is_terminal ? read(ends[0], answer, 6) == 6
                          : fgets(answer, sizeof answer, stream) != NULL);
        CHECK(strcmp(answer, "12345\n") == 0);
    }
    CHECK(write(ends[0], ".", 1) == 1);
    pthread_join(other, NULL);
    meet_a_tick();
    work();
}

static void do_nothing(int number)
{
}

/* A transfer that is short for a reason of its own must not be made to go on. */
PROGRAM(expects_short_transfers)
{
    static char data[1 << 17];
    handle(SIGALRM, do_nothing, SA_RESTART);
    CHECK(pipe(ends) == 0);
    const ssize_t capacity = fcntl(ends[1], F_SETPIPE_SZ, 1);
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 5000}, {.tv_usec = 5000}}, NULL);
    CHECK(write(ends[1], data, sizeof data) == capacity);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

    const int file = memfd_create("limited", 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    FOR_CPU_MS (WORK_MS / 2.0)
        CHECK(lseek(file, 0, SEEK_SET) == 0 && write(file, data, 2000) == 1000);
    meet_a_tick();
    work();
}

/* A wait that is made again must not end before its time. */
PROGRAM(polls_with_timeouts)
{
    for (int round = 0; round < 12; round++) {
        struct timespec start, end;
        burn(1);
        clock_gettime(CLOCK_MONOTONIC, &start);
        CHECK((round % 3 == 0 ? poll(NULL, 0, 3)
               : round % 3 == 1
                   ? ppoll(NULL, 0, &(struct timespec){.tv_nsec = 3000000}, NULL)
                   : select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 3000})) == 0);
        clock_gettime(CLOCK_MONOTONIC, &end);
        CHECK((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec >= 2990000);
    }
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
