/* Turns a builder into a profile: filters stacks, and puts nodes, events and samples in order. */

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "report/profile/spans.h"

/* What is true of a function, and then of the stack that ends at a node. */
enum {
    IS_FOCUSED = 1,
    IS_IGNORED = 2,
    IS_WAITING = 4,
    IS_REMAINDER = 8,
};

static void *take(GArray *array, uint32_t *count)
{
    *count = array->len;
    /* The further reference leaves the array itself, empty. */
    return g_array_free(g_array_ref(array), FALSE);
}

/* Returns whether any pattern matched, and warns of each that did not. */
static bool mark_matches(struct builder *builder, const char *patterns, uint8_t *marks,
                         uint8_t mark)
{
    const struct profile *profile = builder->profile;
    g_autofree bool *matches = g_new(bool, profile->function_count);
    g_auto(GStrv) lines = g_strsplit(patterns, "\n", -1);
    bool has_match = false;
    for (char **pattern = lines; *pattern != NULL; pattern++) {
        if (profile_match_functions(profile, *pattern, matches) > 0)
            has_match = true;
        else
            builder_warn(builder, "no sampled function matches '%s', so it %s nothing", *pattern,
                         mark == IS_IGNORED ? "hides" : "adds");
        for (uint32_t i = 0; i < profile->function_count; i++)
            if (matches[i])
                marks[i] |= mark;
    }
    return has_match;
}

/* Returns the IS_ flags of each node's stack. Fails if --focus matches nothing. */
static uint8_t *mark_nodes(struct builder *builder, GError **error)
{
    const struct profile *profile = builder->profile;
    const struct profile_filter *filter = &builder->request->filter;
    g_autofree uint8_t *functions = g_new0(uint8_t, profile->function_count);
    if (filter->focus != NULL && !mark_matches(builder, filter->focus, functions, IS_FOCUSED)) {
        profile_no_match(filter->focus, error);
        return NULL;
    }
    if (filter->ignore != NULL)
        mark_matches(builder, filter->ignore, functions, IS_IGNORED);
    for (uint32_t i = 0; i < profile->function_count; i++)
        functions[i] =
            (uint8_t)(functions[i] |
                      (marker_is_waiting(profile->functions[i].marker) ? IS_WAITING : 0) |
                      (profile->functions[i].kind == FUNCTION_REMAINDER ? IS_REMAINDER : 0));

    const struct tree *tree = &builder->tree;
    uint8_t *marks = g_new(uint8_t, tree->count);
    marks[0] = filter->focus == NULL ? IS_FOCUSED : 0;
    for (uint32_t id = 1; id < tree->count; id++)
        marks[id] = marks[tree->nodes[id].parent] |
                    functions[profile->frames[tree->nodes[id].key].function];
    return marks;
}

static bool is_kept(const struct profile_filter *filter, uint8_t marks)
{
    return (marks & (IS_FOCUSED | IS_IGNORED)) == IS_FOCUSED &&
           !(marks & IS_WAITING ? filter->only_running : filter->only_waiting);
}

/* A filter matches the frames that are folded away, and those that stand for them. */
static bool filter_stacks(struct builder *builder, const uint32_t *folded, GError **error)
{
    struct profile *profile = builder->profile;
    const struct profile_filter *filter = &builder->request->filter;
    g_autofree uint8_t *marks = mark_nodes(builder, error);
    if (marks == NULL)
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        struct profile_tally tally = profile->tallies[i];
        const uint8_t own_marks = marks[tally.node];
        tally.node = folded != NULL ? folded[tally.node] : tally.node;
        if (!is_kept(filter, own_marks | marks[tally.node]))
            continue;
        struct profile_event *event = &profile->events[tally.event];
        if (marks[tally.node] & IS_REMAINDER)
            tally.samples = 0;
        if (tally.weight > INT64_MAX - event->weight || tally.samples > INT64_MAX - event->samples)
            return fail(
                error, "the weights of %s add up to more than 2^63\nView fewer recordings at once.",
                event->info.name);
        event->weight += tally.weight;
        event->samples += tally.samples;
        profile->tallies[kept++] = tally;
    }
    profile->tally_count = kept;

    kept = 0;
    for (uint32_t i = 0; i < profile->sample_count; i++) {
        struct profile_sample sample = profile->samples[i];
        const uint8_t own_marks = marks[sample.node];
        sample.node = folded != NULL ? folded[sample.node] : sample.node;
        if (is_kept(filter, own_marks | marks[sample.node]))
            profile->samples[kept++] = sample;
    }
    profile->sample_count = kept;
    return true;
}

static int by_name(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct profile_frame *a = &profile->frames[*(const uint32_t *)left];
    const struct profile_frame *b = &profile->frames[*(const uint32_t *)right];
    const struct profile_function *f = &profile->functions[a->function];
    const struct profile_function *g = &profile->functions[b->function];
    int order = strcmp(f->name, g->name);
    if (order == 0)
        order = strcmp(f->module, g->module);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

/* How much of a node's subtree is kept, and where it starts among its siblings' subtrees. */
struct subtree_extent {
    uint32_t size;
    uint32_t offset;
};

/*
 * Sets each kept node's offset, so that siblings are in order of name. The frames are sorted by
 * name once. A counting sort by frame then orders all nodes that have siblings, whatever their
 * parents, and each takes the next free offset under its parent. An only child keeps offset 0.
 */
static void place_siblings(const struct profile *profile, const struct tree *tree,
                           struct subtree_extent *extents)
{
    g_autofree uint32_t *frames = g_new(uint32_t, profile->frame_count);
    for (uint32_t i = 0; i < profile->frame_count; i++)
        frames[i] = i;
    qsort_r(frames, profile->frame_count, sizeof *frames, by_name, (void *)profile);

    g_autofree uint32_t *siblings = g_new(uint32_t, tree->count);
    g_autofree uint32_t *starts = g_new0(uint32_t, profile->frame_count);
    uint32_t count = 0;
    for (uint32_t id = 1; id < tree->count; id++) {
        if (extents[id].size > 0 && extents[id].size + 1 < extents[tree->nodes[id].parent].size) {
            siblings[count++] = id;
            starts[tree->nodes[id].key]++;
        }
    }
    for (uint32_t i = 0, start = 0; i < profile->frame_count; i++) {
        start += starts[frames[i]];
        starts[frames[i]] = start - starts[frames[i]];
    }

    struct sibling {
        uint32_t id;
        uint32_t parent;
    };
    g_autofree struct sibling *sorted = g_new0(struct sibling, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct tree_node *node = &tree->nodes[siblings[i]];
        sorted[starts[node->key]++] = (struct sibling){siblings[i], node->parent};
    }
    g_autofree uint32_t *filled = g_new0(uint32_t, tree->count);
    for (uint32_t i = 0; i < count; i++) {
        extents[sorted[i].id].offset = filled[sorted[i].parent];
        filled[sorted[i].parent] += extents[sorted[i].id].size;
    }
}

/*
 * Renumbers the nodes in depth-first order, and drops those with no tally at or below them. A
 * parent's id is less than its children's, so one pass backwards gives the size of every subtree,
 * and one forwards turns offsets among siblings into indexes.
 */
static void order_nodes(struct builder *builder)
{
    struct profile *profile = builder->profile;
    struct tree *tree = &builder->tree;
    pair_map_clear(&tree->later_children);
    g_autofree struct subtree_extent *extents = g_new0(struct subtree_extent, tree->count);
    extents[0].size = 1;
    for (uint32_t i = 0; i < profile->tally_count; i++)
        extents[profile->tallies[i].node].size = 1;
    for (uint32_t id = tree->count - 1; id > 0; id--) {
        uint32_t *parent_size = &extents[tree->nodes[id].parent].size;
        if (extents[id].size > 0)
            *parent_size = MAX(*parent_size, 1) + extents[id].size;
    }
    place_siblings(profile, tree, extents);

    /* From here on, an offset is from the root, and so is the node's new index. */
    profile->node_count = extents[0].size;
    profile->nodes = g_new(struct profile_node, profile->node_count);
    profile->nodes[0] = (struct profile_node){.end = profile->node_count};
    for (uint32_t id = 1; id < tree->count; id++) {
        if (extents[id].size == 0)
            continue;
        const uint32_t parent = extents[tree->nodes[id].parent].offset;
        const uint32_t index = extents[id].offset += parent + 1;
        profile->nodes[index] = (struct profile_node){
            .parent = parent,
            .frame = tree->nodes[id].key,
            .end = index + extents[id].size,
            .depth = g_array_index(builder->depths, uint16_t, id),
            .activity = builder->activities[id],
        };
    }
    for (uint32_t i = 0; i < profile->tally_count; i++)
        profile->tallies[i].node = extents[profile->tallies[i].node].offset;
    for (uint32_t i = 0; i < profile->sample_count; i++)
        profile->samples[i].node = extents[profile->samples[i].node].offset;
}

/* Puts events in the order of --event. */
static void order_events(struct profile *profile, const char *list)
{
    uint32_t new_index[BUILDER_MAX_EVENTS] = {0};
    struct profile_event ordered[BUILDER_MAX_EVENTS];
    int position[BUILDER_MAX_EVENTS];
    for (uint32_t i = 0; i < profile->event_count; i++)
        position[i] = filter_find(list, profile->events[i].info.name, NULL);
    for (uint32_t i = 0; i < profile->event_count; i++) {
        for (uint32_t other = 0; other < profile->event_count; other++)
            new_index[i] +=
                position[other] < position[i] || (position[other] == position[i] && other < i);
        ordered[new_index[i]] = profile->events[i];
    }
    memcpy(profile->events, ordered, profile->event_count * sizeof *ordered);
    for (uint32_t i = 0; i < profile->tally_count; i++)
        profile->tallies[i].event = new_index[profile->tallies[i].event];
    for (uint32_t i = 0; i < profile->sample_count; i++)
        profile->samples[i].event = new_index[profile->samples[i].event];
    for (struct profile_run *run = profile->runs; run < profile->runs + profile->run_count; run++) {
        const uint64_t old = run->events;
        run->events = 0;
        for (uint32_t i = 0; i < profile->event_count; i++)
            run->events |= (old >> i & 1) << new_index[i];
    }
}

static int by_time(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const struct profile_sample *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* Groups the samples by thread, then sorts by time the rare thread that is out of order. */
static void order_samples(struct profile *profile)
{
    g_autofree uint32_t *ends = g_new0(uint32_t, profile->thread_count + 1);
    for (uint32_t i = 0; i < profile->sample_count; i++)
        ends[profile->samples[i].thread + 1]++;
    for (uint32_t thread = 1; thread < profile->thread_count; thread++)
        ends[thread] += ends[thread - 1];
    g_autofree struct profile_sample *unsorted = profile->samples;
    struct profile_sample *samples = g_new0(struct profile_sample, profile->sample_count);
    for (uint32_t i = 0; i < profile->sample_count; i++)
        samples[ends[unsorted[i].thread]++] = unsorted[i];

    for (uint32_t thread = 0, start = 0; thread < profile->thread_count; start = ends[thread++]) {
        uint32_t i = start + 1;
        while (i < ends[thread] && samples[i - 1].time_ns <= samples[i].time_ns)
            i++;
        if (i < ends[thread])
            g_qsort_with_data(samples + start, (int)(ends[thread] - start), sizeof *samples,
                              by_time, NULL);
    }
    profile->samples = samples;
}

static void take_regions(struct builder *builder)
{
    struct profile *profile = builder->profile;
    const struct catalog *catalog = builder->catalog;
    profile->region_count = catalog->regions->len;
    profile->regions = g_new(struct profile_region, profile->region_count);
    for (uint32_t id = 0; id < profile->region_count; id++) {
        const struct catalog_region *region = catalog_region(catalog, id);
        profile->regions[id] = (struct profile_region){
            .parent = region->parent,
            .kind = builder_text(builder, catalog_string(catalog, region->kind)),
            .name = builder_text(builder, catalog_string(catalog, region->name)),
        };
    }
}

static void sum_runs(struct profile *profile, const struct builder_costs *costs)
{
    profile->is_complete = true;
    for (uint32_t i = 0; i < profile->run_count; i++) {
        const struct recording_totals *totals = &profile->runs[i].totals;
        profile->elapsed_ns = MAX(profile->elapsed_ns, totals->elapsed_ns);
        profile->cpu_ns += totals->user_ns + totals->system_ns;

        profile->is_complete &= profile->runs[i].is_complete;
    }
    /* A run that did not end has no CPU time, and the sum of the others' would mislead. */
    for (uint32_t i = 0; i < profile->run_count; i++)
        if (!profile->runs[i].is_complete &&
            profile->runs[i].totals.user_ns + profile->runs[i].totals.system_ns == 0)
            profile->cpu_ns = 0;
    profile->lost_samples = costs->lost_samples;
    profile->overhead_percent = costs->cpu_ns > 0
                                    ? MIN(100 * overhead_total_ns(&profile->overhead) /
                                              overhead_base_ns(&profile->overhead, costs->cpu_ns),
                                          100)
                                    : NAN;
    profile->throttle_percent =
        costs->thresholds_due > 0 ? 100 * costs->thresholds_throttled / costs->thresholds_due : 0;
}

struct profile *builder_finish(struct builder *builder, GError **error)
{
    struct profile *profile = builder->profile;
    pair_map_clear(&builder->tally_ids);
    g_autofree uint32_t *folded = builder_find_activities(builder);
    profile->functions = take(builder->functions, &profile->function_count);
    profile->frames = take(builder->frames, &profile->frame_count);
    profile->tallies = take(builder->tallies, &profile->tally_count);
    profile->events = take(builder->events, &profile->event_count);
    profile->runs = take(builder->runs, &profile->run_count);
    profile->threads = take(builder->threads, &profile->thread_count);
    profile->region_times = take(builder->region_times, &profile->region_time_count);
    profile->samples = take(builder->samples, &profile->sample_count);
    if (builder->has_too_many_samples)
        profile->sample_count = 0;
    take_regions(builder);
    sum_runs(profile, &builder->costs);
    spans_align_runs(profile);
    const struct profile_filter *filter = &builder->request->filter;
    profile->has_whole_threads = !builder->request->merge_threads && filter->regions == NULL &&
                                 filter->focus == NULL && filter->ignore == NULL &&
                                 !filter->only_running && !filter->only_waiting;
    profile->from_ns = builder->from_ns;
    profile->until_ns = builder->until_ns;

    if (!filter_stacks(builder, folded, error))
        return NULL;
    for (uint32_t i = 0; i < profile->event_count; i++)
        if (profile->events[i].weight == 0 && profile->events[i].unfiltered_weight > 0)
            builder_warn(builder, "the filters leave no samples of %s",
                         profile->events[i].info.name);
    order_nodes(builder);
    if (builder->request->filter.events != NULL && profile->event_count > 1)
        order_events(profile, builder->request->filter.events);
    if (profile->sample_count > 0)
        order_samples(profile);
    return g_steal_pointer(&builder->profile);
}
