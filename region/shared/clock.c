#include "region/shared/clock.h"

struct instant clock_instant(bool use_counter)
{
    if (!use_counter) {
        const uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        return (struct instant){ns, ns};
    }
    /* Read the counter before and after the clock. The closest pair had no interrupt between. */
    struct instant best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        const uint64_t before = arch_ticks();
        const uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        const uint64_t width = arch_ticks() - before;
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
