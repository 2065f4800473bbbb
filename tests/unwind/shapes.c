/* shapes SHAPE: spends a quarter of a second at the bottom of a stack of that shape. */

#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noinline))
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static volatile long sink;

static int time_is_up(void)
{
    return clock() > CLOCKS_PER_SEC / 4;
}

FRAME void spin(void)
{
    while (!time_is_up())
        for (int i = 0; i < 100000; i++)
            sink += i;
}

FRAME void descend(long depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        spin();
    STAY();
}

FRAME void on_signal(int number)
{
    (void)number;
    spin();
    STAY();
}

FRAME void read_clock(void)
{
    struct timespec now;
    while (!time_is_up())
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME void call_through_plt(void)
{
    while (!time_is_up())
        for (int i = 0; i < 100000; i++)
            sink += (long)labs(sink);
}

FRAME void realigned(long size)
{
    _Alignas(256) volatile char fixed[256];
    volatile char *variable = alloca((size_t)size);
    fixed[0] = variable[0] = 1;
    spin();
    sink += fixed[0];
}

FRAME void huge_frame(void)
{
    volatile char array[4 << 20];
    array[0] = 1;
    spin();
    sink += array[0];
}

int main(int argc, char **argv)
{
    const char *shape = argv[argc - 1];
    if (strcmp(shape, "signal") == 0) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
        raise(SIGUSR1);
    } else if (strcmp(shape, "vdso") == 0) {
        read_clock();
    } else if (strcmp(shape, "plt") == 0) {
        call_through_plt();
    } else if (strcmp(shape, "realigned") == 0) {
        realigned(100L * argc);
    } else if (strcmp(shape, "huge") == 0) {
        huge_frame();
    } else {
        descend(strtol(shape, NULL, 10));
    }
    return 0;
}
