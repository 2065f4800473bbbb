#include "src/launch/stacks.h"

#include <string.h>

#include "src/launch/modules.h"
#include "unwind/learn.h"

enum {
    PAGES_PER_SLICE = 32
};

struct stacks {
    struct writer *writer;
    struct modules *modules;
    struct learner *learner;
    bool has_learned;
    unwind_frame frames[UNWIND_MAX_DEPTH];
};

struct interned_frame {
    unwind_frame frame;
    uint32_t node;
};

static bool find_mapping(struct unwind_walk *walk, uint64_t address, struct unwind_mapping *found)
{
    const GArray *mappings = walk->context;
    for (guint i = 0; i < mappings->len; i++) {
        *found = g_array_index(mappings, struct unwind_mapping, i);
        if (address >= found->start && address < found->end)
            return true;
    }
    return false;
}

static enum unwind_end finish_walk(struct stacks *stacks, const struct stack_history *history,
                                   const struct stack_copy *copy, size_t size, uint32_t *depth)
{
    const uint64_t address = copy->address & -sizeof(uint64_t);
    struct unwind_walk walk = {
        .registers = copy->registers,
        .low = address,
        .high = address + (size - sizeof *copy),
        .shift = (uint64_t)copy->words - address,
        .find_mapping = find_mapping,
        .context = history->mappings,
        .frames = stacks->frames,
        .depth = *depth,
        .capacity = UNWIND_MAX_DEPTH,
    };
    const enum unwind_end end = learner_walk(stacks->learner, &walk);
    *depth = walk.depth;
    stacks->has_learned = true;

    /* A stack too large to copy is whole only if the handler has every rule beforehand. */
    if (end == UNWIND_UNREADABLE && size > LARGEST_STACK_COPY / 2)
        for (uint32_t i = 0; i < walk.depth; i++)
            learner_queue_module(stacks->learner, unwind_frame_module(stacks->frames[i]));
    return end;
}

static uint32_t intern_frame(struct stacks *stacks, uint32_t pid, uint32_t parent,
                             unwind_frame frame)
{
    const uint32_t module = modules_recording_id(stacks->modules, unwind_frame_module(frame), pid);
    return writer_intern_frame(stacks->writer, parent, module, unwind_frame_address(frame));
}

static uint32_t intern_stack(struct stacks *stacks, struct stack_history *history,
                             enum unwind_end end, uint32_t depth)
{
    uint32_t node = WRITER_ROOT;
    if (end != UNWIND_WHOLE || depth == 0)
        node = stacks_intern_marker(stacks, history->pid, 0,
                                    end == UNWIND_TOO_DEEP ? MARKER_TOO_DEEP : MARKER_BROKEN_STACK);
    GArray *previous = history->previous;
    if (node != history->previous_root)
        g_array_set_size(previous, 0);
    history->previous_root = node;

    guint level = 0;
    for (uint32_t i = depth; i-- > 0;) {
        const unwind_frame frame = stacks->frames[i];
        /* Our wrappers are not the program's frames; their own time still shows. */
        if (i != 0 && modules_is_sampler(stacks->modules, unwind_frame_module(frame)))
            continue;
        if (level >= previous->len ||
            g_array_index(previous, struct interned_frame, level).frame != frame) {
            g_array_set_size(previous, level + 1);
            g_array_index(previous, struct interned_frame, level) =
                (struct interned_frame){frame, intern_frame(stacks, history->pid, node, frame)};
        }
        node = g_array_index(previous, struct interned_frame, level++).node;
    }
    return node;
}

bool stacks_intern_sample(struct stacks *stacks, struct stack_history *history,
                          const struct sample_record *sample, size_t size, uint32_t *node)
{
    uint32_t depth = *(const volatile uint16_t *)&sample->depth;
    enum unwind_end end = *(const volatile uint8_t *)&sample->end;
    const size_t frames_end = sizeof *sample + depth * sizeof(unwind_frame);
    if (depth > UNWIND_MAX_DEPTH || end > UNWIND_NOT_LEARNED ||
        size < frames_end + (end == UNWIND_NOT_LEARNED ? sizeof(struct stack_copy) : 0))
        return false;
    memcpy(stacks->frames, sample->frames, depth * sizeof(unwind_frame));
    if (end == UNWIND_NOT_LEARNED)
        end = finish_walk(stacks, history, (const void *)&sample->frames[depth], size - frames_end,
                          &depth);
    *node = intern_stack(stacks, history, end, depth);
    return true;
}

uint32_t stacks_intern_marker(struct stacks *stacks, uint32_t pid, unwind_frame caller,
                              enum marker marker)
{
    const uint32_t parent =
        caller != 0 ? intern_frame(stacks, pid, WRITER_ROOT, caller) : WRITER_ROOT;
    return writer_intern_frame(stacks->writer, parent, MODULE_MARKER, marker);
}

bool stacks_keep_learning(struct stacks *stacks)
{
    const bool busy = learner_work_ahead(stacks->learner, PAGES_PER_SLICE) || stacks->has_learned;
    stacks->has_learned = false;
    return busy;
}

void stack_history_init(struct stack_history *history, uint32_t pid)
{
    *history = (struct stack_history){
        .pid = pid,
        .mappings = g_array_new(FALSE, FALSE, sizeof(struct unwind_mapping)),
        .previous = g_array_new(FALSE, FALSE, sizeof(struct interned_frame)),
    };
}

void stack_history_clear(struct stack_history *history)
{
    g_array_unref(history->mappings);
    g_array_unref(history->previous);
}

struct stacks *stacks_new(struct control *control, struct writer *writer)
{
    struct stacks *stacks = g_new0(struct stacks, 1);
    stacks->writer = writer;
    stacks->modules = modules_new(control, writer);
    stacks->learner = learner_new(&control->table, modules_image, stacks->modules);
    return stacks;
}

void stacks_free(struct stacks *stacks)
{
    learner_free(stacks->learner);
    modules_free(stacks->modules);
    g_free(stacks);
}
