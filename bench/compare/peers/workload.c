/*
 * The synthetic targets. All work is done 40 frames deep, and WORK is in millions of steps.
 *
 *   workload threads COUNT WORK   works in COUNT threads, or in the main one if that is 0, then
 *                                 prints the resident bytes while they are all still alive
 *   workload tree COUNT WORK      is a binary tree of COUNT processes, which run one at a time
 *   workload gaps 0 MILLISECONDS  reads the clock, then prints the gaps' number and median in ns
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
    /* Far above a reading of the clock, and below any interrupt. */
    SHORTEST_GAP_NS = 1000,
};

static uint64_t amount;
static pthread_barrier_t barrier;

static void compute(void)
{
    uint64_t state = 1;
    for (uint64_t step = 0; step < amount * 1000000; step++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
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

static void run_threads(unsigned count)
{
    pthread_t threads[MAX_THREADS];
    if (count > MAX_THREADS)
        errx(2, "at most %d threads", MAX_THREADS);
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (unsigned i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, work_and_stay, NULL) != 0)
            errx(1, "cannot start a thread");
    }
    if (count == 0)
        descend(DEPTH, compute);
    pthread_barrier_wait(&barrier);
    print_resident_bytes();
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_subtree(char **argv, unsigned count)
{
    if (count == 0)
        return;
    char text[16];
    snprintf(text, sizeof text, "%u", count);
    const pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        execl(argv[0], argv[0], argv[1], text, argv[3], NULL);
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

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: workload threads|tree|gaps COUNT AMOUNT");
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
    } else {
        errx(2, "no such workload: %s %s", argv[1], argv[2]);
    }
    return 0;
}
