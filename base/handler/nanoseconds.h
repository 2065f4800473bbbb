/* Converts timespec and timeval to and from nanoseconds. Only arithmetic, so it is signal-safe. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

enum {
    SECOND_NS = 1000000000
};

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

static inline uint64_t timeval_ns(struct timeval time)
{
    return timespec_ns((struct timespec){time.tv_sec, time.tv_usec * 1000});
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
}
