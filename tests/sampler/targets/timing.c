/* Programs whose time is spent where sampling could miss it, or meet it unevenly. */

#include "target.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>

FRAME static void long_call(void)
{
    const size_t size = 64 << 20;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(read(open("/dev/urandom", O_RDONLY), block, size) == (ssize_t)size);
}

PROGRAM(in_one_long_call)
{
    work();
    const double before_ms = cpu_ms();
    long_call();
    printf("%f\n", cpu_ms() - before_ms);
    work();
}

/* Each runs until the thread's clock reaches `end_ms`. */
FRAME static void short_phase(double end_ms)
{
    while (cpu_ms() < end_ms)
        spin(5000);
}

FRAME static void long_phase(double end_ms)
{
    while (cpu_ms() < end_ms)
        spin(5000);
}

/* A quarter and three quarters of each cycle, whose length in milliseconds is the argument. */
PROGRAM(in_step)
{
    const double cycle_ms = strtod(argument, NULL), start_ms = cpu_ms();
    for (int cycle = 0; cycle * cycle_ms < 600; cycle++) {
        short_phase(start_ms + (cycle + 0.25) * cycle_ms);
        long_phase(start_ms + (cycle + 1) * cycle_ms);
    }
}

static int64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Each runs until the real clock reaches `end_ns`. */
FRAME static void early_phase(int64_t end_ns)
{
    while (now_ns(CLOCK_MONOTONIC) < end_ns)
        spin(500);
}

FRAME static void late_phase(int64_t end_ns)
{
    while (now_ns(CLOCK_MONOTONIC) < end_ns)
        spin(500);
}

/* Three quarters and a quarter of each of the kernel's ticks. Prints the latter's true share. */
PROGRAM(in_step_with_tick)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    const int64_t each = tick.tv_nsec;
    const double start_ms = cpu_ms();
    double late_ms = 0;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    FOR_CPU_MS (1500) {
        const int64_t start = (now_ns(CLOCK_MONOTONIC) - each / 8) / each * each + each / 8;
        /* With the argument, it first waits where no guard is. */
        if (argument != NULL) {
            const int64_t until =
                start + each / 4 + now_ns(CLOCK_REALTIME) - now_ns(CLOCK_MONOTONIC);
            pthread_cond_timedwait(&never, &lock,
                                   &(struct timespec){until / 1000000000, until % 1000000000});
        }
        early_phase(start + each * 3 / 4);
        late_ms -= cpu_ms();
        late_phase(start + each);
        late_ms += cpu_ms();
    }
    printf("%f\n", 100 * late_ms / (cpu_ms() - start_ms));
}

FRAME static void read_zeros(double ms)
{
    const ssize_t size = 4 << 20;
    char *buffer = malloc(size);
    const int zero = open("/dev/zero", O_RDONLY);
    FOR_CPU_MS (ms)
        CHECK(read(zero, buffer, size) == size);
    free(buffer);
}

PROGRAM(mostly_in_kernel)
{
    burn(100);
    read_zeros(300);
}
