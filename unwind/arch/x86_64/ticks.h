/* unwind/arch/ticks.h says what this has to define. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

static inline bool arch_ticks_are_steady(void)
{
    /* The kernel takes the TSC off this list once it has seen it drift. */
    const int fd = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                        O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char list[256] = " ";
    const ssize_t size = read(fd, list + 1, sizeof list - 2);
    close(fd);
    return size > 0 && strstr(list, " tsc ") != NULL;
}
