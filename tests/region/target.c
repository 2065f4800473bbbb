/* Regions of known length, for launcher.sh. Prints "NAME LEAST MOST": bounds on their seconds. */

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "region/prof-sample.h"
#include "region/shared/clock.h"

static volatile unsigned sink;

/* By processor time, so that the number of samples does not depend on the machine's load. */
#define BURNER(name)                                                                               \
    static __attribute__((noinline)) void name(unsigned milliseconds)                              \
    {                                                                                              \
        const uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000ULL;        \
        while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)                                            \
            for (unsigned i = 0; i < 50000; i++)                                                   \
                sink += __LINE__;                                                                  \
    }
BURNER(assemble)
BURNER(factor)
BURNER(unmarked)

static void sleep_ms(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

static double now(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e9;
}

static void timed(const char *name, void (*work)(unsigned), unsigned milliseconds)
{
    const double before = now();
    PROF_BEGIN(name);
    const double begun = now();
    work(milliseconds);
    const double least = now() - begun;
    PROF_END(name);
    dprintf(STDOUT_FILENO, "%s %.9f %.9f\n", name, least, now() - before);
}

static void phases(void)
{
    prof_metadata_set_string("mesh", "coarse");
    prof_metadata_set_string("mesh", "fine");
    unmarked(100);
    PROF_PHASE("solve");
    timed("check", sleep_ms, 0);
    timed("assemble", assemble, 100);
    for (unsigned i = 1; i <= 3; i++)
        timed("factor", factor, 50 * i);
    timed("wait", sleep_ms, 50);
}

static void *worker(void *unused)
{
    timed("worker", factor, 20);
    return unused;
}

static void workers(void)
{
    PROF_SCOPE("pool");
    prof_metadata_set_string("last", "nobody");
    for (int wave = 0; wave < 2; wave++) {
        pthread_t threads[3];
        for (int i = 0; i < 3; i++)
            pthread_create(&threads[i], NULL, worker, NULL);
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            prof_metadata_set_string("last", "child");
            if (i == 2)
                execlp("true", "true", NULL);
            timed("child", assemble, 50);
            i == 0 ? exit(0) : _exit(0);
        }
        wait(NULL);
    }
    prof_metadata_set_string("last", "parent");
}

static void killed(void)
{
    PROF_BEGIN("open");
    timed("done", factor, 50);
    sleep_ms(200);
    raise(SIGKILL);
}

static void paused(void)
{
    prof_pause();
    timed("quiet", assemble, 100);
    prof_resume();
    timed("loud", factor, 100);
}

static void unended(void)
{
    PROF_BEGIN("open");
    sleep_ms(20);
}

static void replaced(void)
{
    unended();
    execlp("sleep", "sleep", "2", NULL);
}

/* The visit before the channel starts must not count as its longest. */
static void writes(void)
{
    prof_channel *channel = prof_channel_create(PROF_AGGREGATE);
    PROF_BEGIN("step");
    sleep_ms(100);
    PROF_END("step");
    prof_channel_start(channel);
    for (unsigned i = 1; i <= 3; i++) {
        timed("step", sleep_ms, 10 * i);
        prof_channel_write(channel, "own.prof");
    }
}

/* Nearly every interrupt lands inside the library. */
static void tight_loop(void)
{
    for (int i = 0; i < 5000000; i++) {
        PROF_SCOPE("outer");
        PROF_SCOPE("odd;name\n\033[31m");
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"phases", phases},     {"workers", workers},       {"killed", killed},
        {"paused", paused},     {"tight_loop", tight_loop}, {"unended", unended},
        {"replaced", replaced}, {"writes", writes},
    };
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (argc == 2 && strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return (int)prof_mistake_count();
        }
    return EXIT_FAILURE;
}
