#include "report/flame/cells.h"

#include "base/pair_map.h"

enum {
    MOST_BINS = 320,
    FEWEST_BINS = 20,
    /* A timeline finer than the coarsest is kept only if it fits in the limit divided by this. */
    TIMELINE_DIVISOR = 4,
};

struct cell_builder {
    struct cells *cells;
    GArray *unsorted;
    struct pair_map slice_ids;
    struct pair_map cell_ids;
};

static void add(struct cell_builder *builder, const struct profile_tally *tally, uint32_t bin)
{
    GArray *slices = builder->cells->slices;
    const struct units *lanes = builder->cells->lanes;
    const struct flame_slice slice = {lanes != NULL ? lanes->of_thread[tally->thread] : 0,
                                      tally->event, tally->region, bin};
    const uint32_t slice_id =
        pair_map_intern(&builder->slice_ids, pair_of(slice.lane, slice.region),
                        slice.event << 16 | bin, slices->len + 1) -
        1;
    if (slice_id == slices->len)
        g_array_append_val(slices, slice);

    const struct cell empty = {.node = tally->node, .slice = slice_id};
    const uint32_t id =
        pair_map_intern(&builder->cell_ids, slice_id, tally->node, builder->unsorted->len + 1) - 1;
    if (id == builder->unsorted->len)
        g_array_append_val(builder->unsorted, empty);
    sum_add(&g_array_index(builder->unsorted, struct cell, id).sum,
            (struct sum){tally->weight, tally->samples});
}

static uint64_t time_in_job(const struct profile *profile, const struct profile_sample *sample)
{
    return profile->runs[profile->threads[sample->thread].run].offset_ns + sample->time_ns;
}

/* One sample may stand for a long wait that ended at its time, and so fill several bins. */
static void add_sample(struct cell_builder *builder, const struct profile *profile,
                       const struct profile_sample *sample)
{
    const struct profile_function *leaf = profile_node_function(profile, sample->node);
    const uint64_t bin_ns = builder->cells->bin_ns;
    struct profile_tally tally = {.samples = leaf->kind != FUNCTION_REMAINDER,
                                  .node = sample->node,
                                  .thread = sample->thread,
                                  .event = sample->event,
                                  .region = sample->region};
    const uint64_t time_ns = time_in_job(profile, sample);
    uint32_t bin = (uint32_t)(time_ns / bin_ns);
    uint64_t left = sample->weight, room = time_ns % bin_ns;
    for (; marker_is_waiting(leaf->marker) && left > room && bin > 0; bin--, room = bin_ns) {
        tally.weight = room;
        add(builder, &tally, bin);
        tally.samples = 0;
        left -= room;
    }
    tally.weight = left;
    add(builder, &tally, bin);
}

static void sort_by_node(struct cells *cells, const GArray *unsorted, uint32_t node_count)
{
    const struct cell *from = (const void *)unsorted->data;
    g_autofree uint32_t *starts = g_new0(uint32_t, node_count + 1);
    for (uint32_t i = 0; i < unsorted->len; i++)
        starts[from[i].node + 1]++;
    for (uint32_t node = 1; node < node_count; node++)
        starts[node] += starts[node - 1];
    cells->count = unsorted->len;
    cells->cells = g_new(struct cell, cells->count);
    for (uint32_t i = 0; i < unsorted->len; i++)
        cells->cells[starts[from[i].node]++] = from[i];
}

/* Sums with the present lanes and bins. Returns false as soon as that takes over `limit` cells. */
static bool try_sum(struct cells *cells, const struct profile *profile, uint32_t limit)
{
    g_autoptr(GArray) unsorted = g_array_new(FALSE, FALSE, sizeof(struct cell));
    struct cell_builder builder = {.cells = cells, .unsorted = unsorted};
    g_array_set_size(cells->slices, 0);
    const bool is_timed = cells->bin_count > 1;
    for (uint32_t i = 0; is_timed && i < profile->sample_count && unsorted->len <= limit; i++)
        add_sample(&builder, profile, &profile->samples[i]);
    for (uint32_t i = 0; !is_timed && i < profile->tally_count && unsorted->len <= limit; i++)
        add(&builder, &profile->tallies[i], 0);
    pair_map_clear(&builder.slice_ids);
    pair_map_clear(&builder.cell_ids);
    if (unsorted->len > limit)
        return false;
    sort_by_node(cells, unsorted, profile->node_count);
    return true;
}

/* The least of 1, 2, 5, 10, 20... that is above `least`. */
static uint64_t round_above(uint64_t least)
{
    uint64_t power = 1;
    while (power * 10 <= least)
        power *= 10;
    return power * (least < power ? 1 : least < 2 * power ? 2 : least < 5 * power ? 5 : 10);
}

static bool try_timeline(struct cells *cells, const struct profile *profile, uint32_t limit)
{
    for (uint32_t i = 0; i < profile->run_count; i++)
        if (!profile->runs[i].has_times)
            return false;
    uint64_t last_ns = 0;
    for (uint32_t i = 0; i < profile->sample_count; i++)
        last_ns = MAX(last_ns, time_in_job(profile, &profile->samples[i]));

    /* A bin should hold a few samples of a busy thread. */
    const struct recording_event *first = &profile->events[0].info;
    const uint64_t least_ns = first->is_time ? MIN(first->threshold * 4, last_ns / FEWEST_BINS) : 0;
    for (uint32_t bins = MOST_BINS; last_ns > 0 && bins >= FEWEST_BINS; bins /= 4) {
        cells->bin_ns = round_above(MAX(last_ns / bins, least_ns));
        cells->bin_count = (uint32_t)(last_ns / cells->bin_ns) + 1;
        if (try_sum(cells, profile, bins > FEWEST_BINS ? limit / TIMELINE_DIVISOR : limit))
            return true;
    }
    return false;
}

void cells_build(struct cells *cells, const struct profile *profile, uint32_t limit)
{
    *cells = (struct cells){
        .slices = g_array_new(FALSE, FALSE, sizeof(struct flame_slice)),
        .lanes = units_new(profile, UNIT_THREAD),
    };
    if (try_timeline(cells, profile, limit))
        return;
    cells->bin_count = 1;
    if (try_sum(cells, profile, limit))
        return;
    units_free(cells->lanes);
    cells->lanes = units_new(profile, UNIT_RANK);
    if (try_sum(cells, profile, limit))
        return;
    g_clear_pointer(&cells->lanes, units_free);
    try_sum(cells, profile, UINT32_MAX);
}

void cells_clear(struct cells *cells)
{
    g_array_unref(cells->slices);
    g_free(cells->cells);
    g_clear_pointer(&cells->lanes, units_free);
}
