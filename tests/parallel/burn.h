/* Work of a known length. */
#pragma once

#include <time.h>

#define SEPARATE __attribute__((noinline))

static inline long clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Gives the CPU time that it really took. A macro, so that the time is its caller's own. */
#define BURN(us)                                                                                   \
    ({                                                                                             \
        const long start = clock_us(CLOCK_THREAD_CPUTIME_ID);                                      \
        long taken = 0;                                                                            \
        for (; taken < (us); taken = clock_us(CLOCK_THREAD_CPUTIME_ID) - start)                    \
            for (int i = 0; i < 200000; i++)                                                       \
                __asm__ volatile("");                                                              \
        taken;                                                                                     \
    })
