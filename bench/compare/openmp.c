/*
 * Times an empty parallel region through the program's own slot, which the sampler redirects, and
 * through the runtime's address, which it does not. Link it with either runtime.
 */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    ROUNDS = 1001,
    REGIONS = 200
};

static void body(void)
{
}

#ifdef __clang__
void enter(const void *place, int count, void (*body)(void), ...) __asm__("__kmpc_fork_call");
static const struct {
    int32_t flags[4];
    const char *source;
} place = {{0, 2}, ";unknown;unknown;0;0;;"};
#define ENTRY_NAME "__kmpc_fork_call"
#define ARGUMENTS &place, 0, body
#else
void enter(void (*body)(void), void *data, unsigned threads,
           unsigned flags) __asm__("GOMP_parallel");
#define ENTRY_NAME "GOMP_parallel"
#define ARGUMENTS body, NULL, 0, 0
#endif

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, by_value);
    return values[ROUNDS / 2];
}

int main(void)
{
    __typeof__(enter) *const direct = dlsym(RTLD_DEFAULT, ENTRY_NAME);
    static double plain_ns[ROUNDS], ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double start_ns = now_ns();
        for (int i = 0; i < REGIONS; i++)
            direct(ARGUMENTS);
        const double middle_ns = now_ns();
        for (int i = 0; i < REGIONS; i++)
            enter(ARGUMENTS);
        plain_ns[round] = (middle_ns - start_ns) / REGIONS;
        ratios[round] = (now_ns() - middle_ns) / (middle_ns - start_ns);
    }
    printf("%s: %.0f ns, and %.1f%% more through the slot\n", ENTRY_NAME, median(plain_ns),
           100 * (median(ratios) - 1));
    return 0;
}
