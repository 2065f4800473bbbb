#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The calling thread's id, as gettid() gives it from glibc 2.30. */
static inline uint32_t own_tid(void)
{
    return (uint32_t)syscall(SYS_gettid);
}
