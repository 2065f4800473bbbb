/* Programs with many, short or oddly ended threads. */

#include "target.h"

#include <sched.h>
#include <sys/resource.h>
#include <threads.h>

/* Reports its own time, since a thread this short cannot keep to a figure. */
static _Atomic long spent_us[2];

static void *spend(int kind, double ms)
{
    const double start_ms = cpu_ms();
    burn(ms);
    spent_us[kind] += (long)(1000 * (cpu_ms() - start_ms));
    return NULL;
}

FRAME static void *shorter_thread(void *unused)
{
    return spend(0, 0.1);
}

FRAME static void *longer_thread(void *unused)
{
    return spend(1, 0.4);
}

PROGRAM(short_threads)
{
    for (int round = 0; round < 100; round++) {
        in_threads(10, shorter_thread);
        in_threads(10, longer_thread);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %f %ld\n", (double)spent_us[0] / 1000, (double)spent_us[1] / 1000, usage.ru_maxrss);
}

/* Each perf event of the sampler's is one mapping. */
static long count_events(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    long count = 0;
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;)
        count += strstr(line, "[perf_event]") != NULL;
    fclose(maps);
    return count;
}

static pthread_barrier_t counted;

FRAME static void *brief_or_long(void *is_long)
{
    for (int step = 0; step < 4 && is_long != NULL; step++) {
        pthread_barrier_wait(&counted);
        if (step == 1)
            burn(4 * WORK_MS);
    }
    return NULL;
}

/* Prints how many events a thread has at its start and its end; then the same for the next. */
PROGRAM(outlives_its_kind)
{
    for (int i = 0; i < 100; i++)
        in_threads(1, brief_or_long);
    pthread_barrier_init(&counted, NULL, 2);
    const long own = count_events();
    for (int round = 0; round < 2; round++) {
        const pthread_t thread = start_thread(brief_or_long, &counted, 0);
        for (int look = 0; look < 2; look++) {
            pthread_barrier_wait(&counted);
            printf("%ld ", count_events() - own);
            pthread_barrier_wait(&counted);
        }
        pthread_join(thread, NULL);
    }
}

FRAME static void *seldom_long(void *is_long)
{
    if (is_long != NULL)
        burn(3);
    return NULL;
}

PROGRAM(seldom_outlives_its_kind)
{
    for (size_t i = 1; i <= 40 * 71; i++)
        pthread_join(start_thread(seldom_long, (void *)(size_t)(i % 71 == 0), 0), NULL);
}

/* Nearly all of its time goes to the sampler's wrapper, which answers for our signal by itself. */
PROGRAM(asks_for_action)
{
    struct sigaction action;
    FOR_CPU_MS (2 * WORK_MS)
        CHECK(sigaction(SIGURG, NULL, &action) == 0);
}

static pthread_barrier_t all_started;

FRAME static void *live_thread(void *unused)
{
    pthread_barrier_wait(&all_started);
    burn(0.3);
    pthread_barrier_wait(&all_started);
    return NULL;
}

PROGRAM(live_threads)
{
    const unsigned count = strtoul(argument, NULL, 10);
    pthread_barrier_init(&all_started, NULL, count);
    in_threads(count, live_thread);
}

static int pipes[2][2];
static bool works_after_the_game;

FRAME static void *return_the_ball(void *index)
{
    const size_t side = (size_t)index;
    char ball = 0;
    for (int round = 0; round < 50000; round++)
        CHECK(write(pipes[side][1], &ball, 1) == 1 && read(pipes[!side][0], &ball, 1) == 1);
    if (works_after_the_game)
        burn(500);
    return NULL;
}

PROGRAM(switches_often)
{
    /* On one processor, each round takes a context switch. */
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && pipe(pipes[0]) == 0 &&
          pipe(pipes[1]) == 0);
    works_after_the_game = argument != NULL && *argument != '\0';
    in_threads(2, return_the_ball);
    work();
}

static _Atomic int cleaned_up;

static void clean_up(void *unused)
{
    cleaned_up++;
}

static void *await_cancellation(void *asynchronously)
{
    pthread_cleanup_push(clean_up, NULL);
    if (asynchronously != NULL)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) {
        spin(1000);
        if (asynchronously == NULL)
            pthread_testcancel();
    }
    pthread_cleanup_pop(false);
}

PROGRAM(cancels_threads)
{
    for (size_t round = 0; round < 40; round++) {
        const pthread_t thread = start_thread(await_cancellation, (void *)(round % 2), 0);
        if (round % 4 >= 2)
            usleep(500);
        void *result = NULL;
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
    CHECK(cleaned_up == 40);
    meet_a_tick();
    work();
}

FRAME static void destructor(void *unused)
{
    work();
}

FRAME static int c11_thread(void *unused)
{
    tss_t key;
    CHECK(tss_create(&key, destructor) == thrd_success && tss_set(key, self) == thrd_success);
    return -5;
}

FRAME static void *outlive_main(void *main_thread)
{
    CHECK(pthread_join((pthread_t)main_thread, NULL) == 0);
    work();
    return NULL;
}

PROGRAM(ends_threads_oddly)
{
    thrd_t thread;
    int result = 0;
    CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -5);
    start_thread(outlive_main, (void *)pthread_self(), 0);
    pthread_exit(NULL);
}
