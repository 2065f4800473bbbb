/* waits SCENARIO: waits in a known place for a known time. Fails if any call is cut short. */

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

enum {
    SMALL_STACK = 128 << 10
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2];
static volatile long sink;

static double milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void expect(int holds, const char *call)
{
    if (!holds) {
        perror(call);
        exit(1);
    }
}

FRAME void doze(long microseconds)
{
    const struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000};
    expect(nanosleep(&time, NULL) == 0, "nanosleep");
}

FRAME void compute(double time)
{
    for (const double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + time;
         milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 400000; i++)
            sink += i;
}

FRAME void *take_lock(void *unused)
{
    expect(pthread_mutex_lock(&lock) == 0, "pthread_mutex_lock");
    pthread_mutex_unlock(&lock);
    return unused;
}

FRAME void *read_pipe(void *unused)
{
    char bytes[2];
    expect(read(pipe_ends[0], bytes, sizeof bytes) == sizeof bytes, "read");
    return unused;
}

FRAME void *poll_nothing(void *timeout)
{
    expect(poll(NULL, 0, (int)(long)timeout) == 0, "poll");
    return NULL;
}

FRAME void *never_wake(void *unused)
{
    pause();
    expect(0, "pause");
    return unused;
}

/* Its buffer holds the frames of calls that have returned, which a search must not fall for. */
FRAME void wait_over_remains(long timeout)
{
    volatile char buffer[6000];
    buffer[0] = 0;
    poll_nothing((void *)timeout);
    sink += buffer[0];
}

static void *exec_and_sleep(void *program)
{
    doze(50000);
    expect(execl(program, program, "sleep", NULL) == 0, "execl");
    return NULL;
}

static pthread_t start(void *(*routine)(void *), long argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    expect(pthread_create(&thread, &attributes, routine, (void *)argument) == 0, "pthread_create");
    return thread;
}

static void block_in_threads(void)
{
    expect(pipe(pipe_ends) == 0, "pipe");
    pthread_mutex_lock(&lock);
    start(never_wake, 0);
    const pthread_t threads[] = {start(take_lock, 0), start(read_pipe, 0),
                                 start(poll_nothing, 500)};
    doze(500000);
    pthread_mutex_unlock(&lock);
    expect(write(pipe_ends[1], "ok", 2) == 2, "write");
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const char *scenario = argv[1];
    if (strcmp(scenario, "sleep") == 0) {
        doze(600000);
        compute(300);
    } else if (strcmp(scenario, "alternate") == 0) {
        for (int i = 0; i < 20; i++) {
            doze(20000);
            compute(10);
            poll_nothing((void *)10);
        }
    } else if (strcmp(scenario, "exec") == 0) {
        compute(50);
        pthread_join(start(exec_and_sleep, (long)argv[0]), NULL);
    } else if (strcmp(scenario, "remains") == 0) {
        printf("%f\n", milliseconds(CLOCK_MONOTONIC));
        wait_over_remains(300L * (argc - 1));
    } else if (strcmp(scenario, "threads") == 0) {
        block_in_threads();
    } else if (strcmp(scenario, "idle") == 0 && argc == 4) {
        for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
            start(never_wake, 0);
        doze(strtol(argv[3], NULL, 10) * 1000000);
    }
    return 0;
}
