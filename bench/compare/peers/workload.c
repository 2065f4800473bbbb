/*
 * The synthetic targets. All work is done 40 frames deep, and WORK is in millions of steps.
 *
 *   workload threads COUNT WORK   works in COUNT threads, or in the main one if that is 0, then
 *                                 prints the resident bytes while they are all still alive
 *   workload tree COUNT WORK      is a binary tree of COUNT processes, which run one at a time
 *   workload gaps 0 MILLISECONDS  reads the clock, then prints the gaps' number and median in ns
 *
 * These are not deep, and stand for shapes of work that are hard on a profiler:
 *
 *   workload brief-threads COUNT STEPS    starts and joins one thread at a time
 *   workload brief-programs COUNT 0       forks and runs `true`, one at a time
 *   workload ping-pong COUNT 0            bounces a byte between two threads
 *   workload stencil SWEEPS MEGABYTES     averages neighbours between two arrays of that size
 */

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    DEPTH = 40,
    MAX_THREADS = 256,
    MAX_GAPS = 1 << 16,
    STENCIL_ROW = 4096,
    /* Far above a reading of the clock, and below any interrupt. */
    SHORTEST_GAP_NS = 1000,
};

static uint64_t amount;
static pthread_barrier_t barrier;

static void take_steps(uint64_t count)
{
    uint64_t state = 1;
    for (uint64_t step = 0; step < count; step++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static void compute(void)
{
    take_steps(amount * 1000000);
}

static int by_length(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void print_gaps(void)
{
    static uint64_t gaps[MAX_GAPS];
    size_t count = 0;
    uint64_t last_ns = clock_ns(CLOCK_MONOTONIC);
    const uint64_t end_ns = last_ns + amount * 1000000;
    while (last_ns < end_ns && count < MAX_GAPS) {
        const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        if (now_ns - last_ns >= SHORTEST_GAP_NS)
            gaps[count++] = now_ns - last_ns;
        last_ns = now_ns;
    }
    qsort(gaps, count, sizeof *gaps, by_length);
    printf("%zu %" PRIu64 "\n", count, gaps[count / 2]);
}

__attribute__((noinline)) static void descend(int depth, void (*leaf)(void))
{
    if (depth > 1)
        descend(depth - 1, leaf);
    else
        leaf();
    __asm__ volatile(""); /* Keeps the calls above from becoming jumps. */
}

static void *work_and_stay(void *unused)
{
    descend(DEPTH, compute);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* smaps_rollup counts the pages; the figure in /proc/self/status is an estimate. */
static void print_resident_bytes(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (file == NULL)
        err(1, "smaps_rollup");
    for (char line[256]; fgets(line, sizeof line, file) != NULL;) {
        if (strncmp(line, "Rss:", 4) == 0)
            printf("%ld\n", strtol(line + 4, NULL, 10) * 1024);
    }
    fclose(file);
}

static pthread_t start_thread(void *(*routine)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, NULL) != 0)
        errx(1, "cannot start a thread");
    return thread;
}

static void run_threads(unsigned count)
{
    pthread_t threads[MAX_THREADS];
    if (count > MAX_THREADS)
        errx(2, "at most %d threads", MAX_THREADS);
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        threads[i] = start_thread(work_and_stay);
    if (count == 0)
        descend(DEPTH, compute);
    pthread_barrier_wait(&barrier);
    print_resident_bytes();
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_program(char *const *argv)
{
    const pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        execv(argv[0], argv);
        err(1, "%s", argv[0]);
    }
    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            err(1, "waitpid");
    }
    if (status != 0)
        errx(1, "a child ended with wait status %d", status);
}

static void run_subtree(char **argv, unsigned count)
{
    char text[16];
    snprintf(text, sizeof text, "%u", count);
    if (count != 0)
        run_program((char *[]){argv[0], argv[1], text, argv[3], NULL});
}

static void *work_briefly(void *unused)
{
    take_steps(amount);
    return unused;
}

static int there[2], back[2];

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

static void ping_pong(unsigned count)
{
    if (pipe(there) != 0 || pipe(back) != 0)
        err(1, "pipe");
    start_thread(echo);
    for (char byte = 0; count > 0; count--)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            err(1, "ping-pong");
}

static void stencil(unsigned sweeps)
{
    const size_t length = amount * 1000000 / sizeof(double);
    double *grids = calloc(2 * length, sizeof *grids);
    if (grids == NULL)
        err(1, "stencil");
    for (unsigned sweep = 0; sweep < sweeps; sweep++) {
        const double *from = grids + sweep % 2 * length;
        double *to = grids + (sweep + 1) % 2 * length;
        for (size_t i = STENCIL_ROW; i + STENCIL_ROW < length; i++)
            to[i] =
                1 + (from[i - STENCIL_ROW] + from[i - 1] + from[i + 1] + from[i + STENCIL_ROW]) / 4;
        __asm__ volatile("" : : "r"(to) : "memory");
    }
    free(grids);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: workload SHAPE COUNT AMOUNT");
    const unsigned count = (unsigned)strtoul(argv[2], NULL, 10);
    amount = strtoull(argv[3], NULL, 10);
    if (strcmp(argv[1], "threads") == 0) {
        run_threads(count);
    } else if (strcmp(argv[1], "tree") == 0 && count > 0) {
        descend(DEPTH, compute);
        run_subtree(argv, count / 2);
        run_subtree(argv, (count - 1) / 2);
    } else if (strcmp(argv[1], "gaps") == 0) {
        descend(DEPTH, print_gaps);
    } else if (strcmp(argv[1], "brief-threads") == 0) {
        for (unsigned i = 0; i < count; i++)
            pthread_join(start_thread(work_briefly), NULL);
    } else if (strcmp(argv[1], "brief-programs") == 0) {
        for (unsigned i = 0; i < count; i++)
            run_program((char *[]){"/bin/true", NULL});
    } else if (strcmp(argv[1], "ping-pong") == 0) {
        ping_pong(count);
    } else if (strcmp(argv[1], "stencil") == 0) {
        stencil(count);
    } else {
        errx(2, "no such workload: %s %s", argv[1], argv[2]);
    }
    return 0;
}
