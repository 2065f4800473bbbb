#include "report/profile/stack_import.h"

/*
 * Inlining and regions multiply frames, so a small corrupt file could ask for a huge tree. Each
 * frame placed costs a step, and a file is allowed steps in proportion to its size.
 */
enum {
    BASE_STEPS = 4 << 20,
    STEPS_PER_BYTE = 256
};

enum {
    PREFETCH_AHEAD = 8
};

/*
 * The node that a stack of the file last became, and under which top node. A top node is what
 * stacks hang from: their program, or with `under_threads` or `under_regions` a node below it.
 */
struct placed_stack {
    uint32_t top;
    uint32_t node;
};

struct stack_import {
    struct builder *builder;
    const struct recording *recording;
    struct placed_stack *placed;
    GArray *path; /* uint32_t; scratch. */
    int64_t steps_left;
};

struct stack_import *stack_import_new(struct builder *builder, const struct recording *recording)
{
    struct stack_import *stack_import = g_new(struct stack_import, 1);
    *stack_import = (struct stack_import){
        .builder = builder,
        .recording = recording,
        .placed = g_new0(struct placed_stack, recording->stacks->len),
        .path = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .steps_left = BASE_STEPS + STEPS_PER_BYTE * (int64_t)g_bytes_get_size(recording->bytes),
    };
    return stack_import;
}

void stack_import_free(struct stack_import *stack_import)
{
    g_free(stack_import->placed);
    g_array_unref(stack_import->path);
    g_free(stack_import);
}

static uint32_t thread_node(struct builder *builder, uint32_t id)
{
    const struct profile_thread *thread =
        &g_array_index(builder->threads, struct profile_thread, id);
    const uint32_t program =
        builder_child(builder, 0, builder_plain_frame(builder, thread->program, FUNCTION_LABEL));
    if (!builder->request->under_threads)
        return program;
    g_autofree char *label = profile_thread_label(
        thread, &g_array_index(builder->runs, struct profile_run, thread->run));
    return builder_child(builder, program, builder_plain_frame(builder, label, FUNCTION_LABEL));
}

static uint32_t region_node(struct stack_import *stack_import, uint32_t node, uint32_t region)
{
    struct builder *builder = stack_import->builder;
    g_array_set_size(stack_import->path, 0);
    for (; region != 0 && --stack_import->steps_left > 0;
         region = catalog_region(builder->catalog, region)->parent)
        g_array_append_val(stack_import->path, catalog_region(builder->catalog, region)->name);
    for (uint32_t i = stack_import->path->len; i-- > 0;) {
        const char *name =
            catalog_string(builder->catalog, g_array_index(stack_import->path, uint32_t, i));
        node = builder_child(builder, node, builder_plain_frame(builder, name, FUNCTION_REGION));
    }
    return node;
}

/* The node under which a tally's stack hangs. `known` remembers the answers. */
static uint32_t top_node(struct stack_import *stack_import, struct pair_map *known,
                         const struct profile_tally *tally)
{
    const uint32_t region = stack_import->builder->request->under_regions ? tally->region : 0;
    const uint32_t node = pair_map_find(known, tally->thread, region);
    return node != 0 ? node
                     : pair_map_intern(
                           known, tally->thread, region,
                           region_node(stack_import,
                                       thread_node(stack_import->builder, tally->thread), region));
}

/*
 * Returns the stack's node. Only the frames past its longest prefix already under `top` are added.
 */
static uint32_t place_stack(struct stack_import *stack_import, uint32_t top, uint32_t stack)
{
    const struct recorded_stack *stacks = (void *)stack_import->recording->stacks->data;
    if (stack_import->path->len < stack_import->recording->stacks->len)
        g_array_set_size(stack_import->path, stack_import->recording->stacks->len);
    uint32_t *path = (void *)stack_import->path->data;
    size_t length = 0;
    for (; stack != 0 && stack_import->placed[stack].top != top; stack = stacks[stack].parent)
        path[length++] = stack;

    uint32_t node = stack != 0 ? stack_import->placed[stack].node : top;
    while (length > 0 && stack_import->steps_left > 0) {
        stack = path[--length];
        uint32_t count;
        const uint32_t *frames =
            builder_location_frames(stack_import->builder, stacks[stack].location, &count);
        for (uint32_t i = 0; i < count; i++)
            node = builder_child(stack_import->builder, node, frames[i]);
        stack_import->steps_left -= count;
        stack_import->placed[stack] = (struct placed_stack){top, node};
    }
    return node;
}

/* A new stack mostly adds one frame to a known one, which may be anywhere in the tree. */
static void prefetch_stack(struct stack_import *stack_import, uint32_t stack)
{
    const struct recorded_stack *last =
        &g_array_index(stack_import->recording->stacks, struct recorded_stack, stack);
    if (stack == 0)
        return;
    uint32_t count;
    const uint32_t *frames = builder_location_frames(stack_import->builder, last->location, &count);
    if (count > 0)
        tree_prefetch(&stack_import->builder->tree, stack_import->placed[last->parent].node,
                      frames[0]);
}

/* Places a list of tallies that starts at `first`, is linked by `next`, and ends with `count`. */
static void place_list(struct stack_import *stack_import, uint32_t top,
                       struct profile_tally *tallies, const uint32_t *next, uint32_t first,
                       uint32_t count)
{
    uint32_t ahead = first;
    for (int i = 0; i < PREFETCH_AHEAD && ahead < count; i++)
        ahead = next[ahead];
    for (uint32_t i = first; i < count && stack_import->steps_left > 0; i = next[i]) {
        if (ahead < count) {
            prefetch_stack(stack_import, tallies[ahead].node);
            ahead = next[ahead];
        }
        tallies[i].node = place_stack(stack_import, top, tallies[i].node);
    }
}

/* Takes the tallies of one top node together, so that each stack is placed once under each. */
static void place_tallies(struct stack_import *stack_import, uint32_t first_tally,
                          uint32_t first_sample)
{
    struct builder *builder = stack_import->builder;
    const uint32_t count = builder->tallies->len - first_tally;
    if (count == 0)
        return;
    struct profile_tally *tallies =
        &g_array_index(builder->tallies, struct profile_tally, first_tally);

    struct tally_group {
        uint32_t top;
        uint32_t first;
    };
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct tally_group));
    g_autofree uint32_t *next = g_new(uint32_t, count);
    struct pair_map tops = {0}, group_ids = {0};
    for (uint32_t i = count; i-- > 0;) {
        const struct tally_group empty = {top_node(stack_import, &tops, &tallies[i]), count};
        const uint32_t id = pair_map_intern(&group_ids, empty.top, 0, groups->len + 1) - 1;
        if (id == groups->len)
            g_array_append_val(groups, empty);
        next[i] = g_array_index(groups, struct tally_group, id).first;
        g_array_index(groups, struct tally_group, id).first = i;
    }
    pair_map_clear(&tops);
    pair_map_clear(&group_ids);

    for (uint32_t id = 0; id < groups->len; id++) {
        const struct tally_group *group = &g_array_index(groups, struct tally_group, id);
        place_list(stack_import, group->top, tallies, next, group->first, count);
    }
    for (uint32_t i = first_sample; i < builder->samples->len; i++) {
        uint32_t *node = &g_array_index(builder->samples, struct profile_sample, i).node;
        *node = tallies[*node - first_tally].node;
    }
}

/*
 * Stacks that differ only in their addresses now have one node, so their tallies can be summed.
 * Over many ranks, that saves much memory.
 */
static void join_tallies(struct builder *builder, uint32_t first)
{
    struct profile_tally *tallies = (void *)builder->tallies->data;
    uint32_t *last = (void *)g_array_set_size(builder->last_tallies, builder->tree.count)->data;
    uint32_t end = first;
    for (uint32_t i = first; i < builder->tallies->len; i++) {
        const struct profile_tally tally = tallies[i];
        struct profile_tally *like = &tallies[last[tally.node]];
        if (like >= tallies + first && like < tallies + end && like->node == tally.node &&
            like->thread == tally.thread && like->event == tally.event &&
            like->region == tally.region) {
            like->weight += tally.weight;
            like->samples += tally.samples;
        } else {
            last[tally.node] = end;
            tallies[end++] = tally;
        }
    }
    g_array_set_size(builder->tallies, end);
}

bool stack_import_run(struct stack_import *stack_import, uint32_t first_tally,
                      uint32_t first_sample)
{
    place_tallies(stack_import, first_tally, first_sample);
    if (stack_import->steps_left <= 0)
        return false;
    if (first_tally > 0)
        join_tallies(stack_import->builder, first_tally);
    return true;
}
