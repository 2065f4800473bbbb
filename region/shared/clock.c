#include "region/shared/clock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool clock_counter_is_steady(void)
{
#ifdef __x86_64__
    /* The kernel takes the TSC off this list once it has seen it drift. */
    const int fd = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                        O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char list[256] = " ";
    const ssize_t size = read(fd, list + 1, sizeof list - 2);
    close(fd);
    return size > 0 && strstr(list, " tsc ") != NULL;
#else
    return true;
#endif
}

struct instant clock_instant(bool use_counter)
{
    if (!use_counter) {
        const uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        return (struct instant){ns, ns};
    }
    /* The narrowest bracket is the one that no interrupt fell into. */
    struct instant best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        const uint64_t before = clock_counter();
        const uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        const uint64_t width = clock_counter() - before;
        if (width <= narrowest) {
            narrowest = width;
            best = (struct instant){before + width / 2, ns};
        }
    }
    return best;
}

struct timescale timescale_between(struct instant earlier, struct instant later)
{
    struct timescale scale = {.origin = later, .ns_per_tick = 1};
    if (later.ticks > earlier.ticks && later.ns > earlier.ns)
        scale.ns_per_tick = (double)(later.ns - earlier.ns) / (double)(later.ticks - earlier.ticks);
    return scale;
}
