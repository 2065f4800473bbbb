#include "report/parallel/blame.h"

#include <math.h>

#include "base/error.h"
#include "base/pair_map.h"
#include "report/parallel/cores.h"

enum {
    /* Finer than the usual period, so that a short serial section still stands out. */
    SHORTEST_BIN_NS = 250 * 1000,
    MOST_BINS = 1 << 22,
};

/* How many workers were at work, on average, in each stretch of time. */
struct occupancy {
    const struct profile *profile;
    const struct workers *workers;
    double bin_ns;
    double *working;
    uint32_t usable; /* How many could have been. */
};

/* The time that a sample stands for, in bins; empty unless it is a worker's work. */
struct bin_range {
    double from, until;
};

static struct bin_range range_of(const struct occupancy *occupancy,
                                 const struct profile_sample *sample)
{
    const struct profile *profile = occupancy->profile;
    const struct profile_thread *thread = &profile->threads[sample->thread];
    if (sample->event != 0 || occupancy->workers->of_thread[sample->thread] == NO_WORKER ||
        !activity_is_work(profile->nodes[sample->node].activity) ||
        profile_node_function(profile, sample->node)->kind == FUNCTION_REMAINDER)
        return (struct bin_range){0, 0};
    const double until_ns = (double)profile->runs[thread->run].offset_ns + (double)sample->time_ns;
    return (struct bin_range){
        fmax(until_ns - (double)sample->weight * occupancy->workers->ns_per_weight, 0) /
            occupancy->bin_ns,
        until_ns / occupancy->bin_ns};
}

static double overlap(struct bin_range range, size_t bin)
{
    return fmin(range.until, (double)bin + 1) - fmax(range.from, (double)bin);
}

static void find_occupancy(struct occupancy *occupancy)
{
    const struct profile *profile = occupancy->profile;
    double end_ns = 0;
    for (const struct profile_sample *sample = profile->samples;
         sample < profile->samples + profile->sample_count; sample++)
        end_ns =
            fmax(end_ns, (double)profile->runs[profile->threads[sample->thread].run].offset_ns +
                             (double)sample->time_ns);
    const double period_ns = (double)profile->events[0].weight * occupancy->workers->ns_per_weight /
                             (double)profile->events[0].samples;
    occupancy->bin_ns = fmax(fmax(SHORTEST_BIN_NS, period_ns / 4), end_ns / MOST_BINS);
    occupancy->working = g_new0(double, (size_t)(end_ns / occupancy->bin_ns) + 2);
    for (uint32_t i = 0; i < profile->sample_count; i++) {
        const struct bin_range range = range_of(occupancy, &profile->samples[i]);
        for (size_t bin = (size_t)range.from; (double)bin < range.until; bin++)
            occupancy->working[bin] += overlap(range, bin);
    }
}

/* Each that worked is charged an equal share of those that did not. */
static double charge_ns(const struct occupancy *occupancy, struct bin_range range)
{
    double charge = 0;
    for (size_t bin = (size_t)range.from; (double)bin < range.until; bin++) {
        /* While it ran, at least that one worked. */
        const double working = fmax(occupancy->working[bin], 1);
        charge += overlap(range, bin) * (occupancy->usable - working) / working;
    }
    return charge * occupancy->bin_ns;
}

static void replace_tallies(struct profile *profile, const struct occupancy *occupancy)
{
    /* Where samples' times overlap by chance a charge is negative, and makes up for the gaps. */
    g_autoptr(GArray) charges = g_array_new(FALSE, TRUE, sizeof(double));
    GArray *tallies = g_array_new(FALSE, FALSE, sizeof(struct profile_tally));
    struct pair_map ids = {0};
    for (const struct profile_sample *sample = profile->samples;
         sample < profile->samples + profile->sample_count; sample++) {
        const struct bin_range range = range_of(occupancy, sample);
        if (range.until == 0)
            continue;
        const uint32_t id = pair_map_intern(&ids, pair_of(sample->node, sample->region),
                                            sample->thread, tallies->len + 1) -
                            1;
        if (id == tallies->len) {
            const struct profile_tally empty = {
                .node = sample->node, .thread = sample->thread, .region = sample->region};
            g_array_append_val(tallies, empty);
            g_array_set_size(charges, tallies->len);
        }
        const double charge = charge_ns(occupancy, range);
        g_array_index(charges, double, id) += charge;
        g_array_index(tallies, struct profile_tally, id).samples += charge > 0;
    }
    pair_map_clear(&ids);

    const struct recording_event first = profile->events[0].info;
    struct profile_event waiting = {
        .info = {"waiting", first.source, "", .is_time = true, .threshold = 1}, .scale = 1e-9};
    g_free(profile->tallies);
    profile->tally_count = tallies->len;
    profile->tallies = (void *)g_array_free(tallies, FALSE);
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        profile->tallies[i].weight =
            (uint64_t)CLAMP(g_array_index(charges, double, i), 0, 0x1p62 / profile->tally_count);
        waiting.weight += profile->tallies[i].weight;
        waiting.samples += profile->tallies[i].samples;
    }
    waiting.unfiltered_weight = waiting.weight;
    profile->events[0] = waiting;
    profile->event_count = 1;
    profile->sample_count = 0;
    profile->has_whole_threads = false;
}

bool blame_check(const struct profile *profile, GError **error)
{
    if (!profile->has_whole_threads)
        return fail(error, "--blame needs all that the threads did\nLeave out --focus, --ignore, "
                           "--region, --running and --waiting.");
    for (uint32_t i = 0; i < profile->run_count; i++)
        if (!profile->runs[i].has_times)
            return fail(error,
                        "%s is merged or folded, so its samples have no times\nUse --blame on the "
                        "recordings that it was made from.",
                        profile->runs[i].path);
    g_autoptr(Workers) workers = workers_find(profile);
    return workers != NULL ||
           fail(error, "no two of the selected ranks or threads ran side by side, so none waited "
                       "for another\n--blame "
                       "is for a job or a threaded program, recorded with a clock or cycles.");
}

void blame_apply(struct profile *profile)
{
    g_autoptr(Workers) workers = workers_find(profile);
    struct occupancy occupancy = {profile, workers, .usable = cores_count_usable(profile, workers)};
    find_occupancy(&occupancy);
    replace_tallies(profile, &occupancy);
    g_free(occupancy.working);
}
