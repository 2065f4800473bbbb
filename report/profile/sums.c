#include "report/profile/sums.h"

#include <math.h>

struct sums *sums_by_node(const struct profile *profile, uint32_t event)
{
    struct sums *sums = g_new0(struct sums, profile->node_count);
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        if (tally->event == event)
            sum_add(&sums[tally->node].self, (struct sum){tally->weight, tally->samples});
    }
    for (uint32_t node = profile->node_count; node-- > 0;) {
        sum_add(&sums[node].total, sums[node].self);
        if (node > 0)
            sum_add(&sums[profile->nodes[node].parent].total, sums[node].total);
    }
    return sums;
}

struct sums *sums_by_key(const struct profile *profile, const struct sums *by_node,
                         const uint32_t *keys, uint32_t key_count)
{
    struct sums *sums = g_new0(struct sums, key_count);
    /* The end of the subtree last added to each key's total. A node before it is recursion. */
    g_autofree uint32_t *counted_until = g_new0(uint32_t, key_count);
    for (uint32_t node = 0; node < profile->node_count; node++) {
        const uint32_t owner = sums_owner(profile, node), key = keys[profile->nodes[owner].frame];
        sum_add(&sums[key].self, by_node[node].self);
        if (owner == node && node >= counted_until[key]) {
            sum_add(&sums[key].total, by_node[node].total);
            counted_until[key] = profile->nodes[node].end;
        }
    }
    return sums;
}

struct sums *sums_by_function(const struct profile *profile, const struct sums *by_node)
{
    g_autofree uint32_t *keys = g_new(uint32_t, profile->frame_count);
    for (uint32_t frame = 0; frame < profile->frame_count; frame++)
        keys[frame] = profile->frames[frame].function;
    return sums_by_key(profile, by_node, keys, profile->function_count);
}

double sums_percent(uint64_t part, uint64_t whole)
{
    return whole > 0 ? 100 * ((double)part / (double)whole) : 0;
}

struct interval sums_interval(double percent, uint64_t samples)
{
    if (samples == 0)
        return (struct interval){0, 100};
    const double z = 1.959964, n = (double)samples, p = CLAMP(percent / 100, 0, 1);
    const double centre = p + z * z / (2 * n);
    const double half_width = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n));
    const double scale = 100 / (1 + z * z / n);
    return (struct interval){MAX(0, (centre - half_width) * scale),
                             MIN(100, (centre + half_width) * scale)};
}
