#include "src/record/recorder/stacks.h"

#include <errno.h>
#include <string.h>

#include "src/record/recorder/address_space.h"
#include "src/record/recorder/live_stack.h"
#include "src/record/recorder/target_process.h"
#include "symbols/object/debug_file.h"

enum {
    PAGES_PER_SLICE = 128
};

struct stacks {
    struct writer *writer;
    struct modules *modules;
    struct learner *learner;

    /* Of the walk under way. */
    const GArray *space;
    uint32_t tid;
    unwind_frame frames[UNWIND_MAX_DEPTH];
};

struct interned_frame {
    unwind_frame frame;
    uint32_t node;
};

static bool find_mapping(struct unwind_walk *walk, uint64_t address, struct unwind_mapping *found)
{
    const struct stacks *stacks = walk->context;
    return address_space_find(stacks->space, address, found);
}

/* Generated code is read as it is now. */
static enum code_access read_code(struct unwind_walk *walk, uint64_t address, void *bytes,
                                  size_t size)
{
    const struct stacks *stacks = walk->context;
    struct unwind_mapping mapping;
    const struct image *image = find_mapping(walk, address, &mapping)
                                    ? modules_image((uint32_t)mapping.module, stacks->modules)
                                    : NULL;
    errno = EFAULT;
    if (image != NULL ? image_read(image, address - mapping.bias, bytes, size)
                      : live_read(stacks->tid, address, bytes, size))
        return CODE_READ;
    return errno == EFAULT ? CODE_ABSENT : CODE_UNKNOWN;
}

struct unwind_walk stacks_begin_walk(struct stacks *stacks, GArray *space, uint32_t tid,
                                     const void *copy, uint64_t address, size_t size)
{
    stacks->space = space;
    stacks->tid = tid;
    /* The walk checks only that a word starts inside the window, so that must hold whole words. */
    const uint64_t skipped = -address % sizeof(uint64_t);
    return (struct unwind_walk){
        .low = address + skipped,
        .high = (address + size) & -sizeof(uint64_t),
        .shift = (uint64_t)copy - address,
        .find_mapping = find_mapping,
        .read_code = read_code,
        .context = stacks,
        .frames = stacks->frames,
        .capacity = UNWIND_MAX_DEPTH,
    };
}

static uint32_t intern_frame(struct stacks *stacks, uint32_t pid, uint32_t parent,
                             unwind_frame frame)
{
    frame = modules_find_in_file(stacks->modules, pid, frame);
    const uint32_t module = modules_recording_id(stacks->modules, unwind_frame_module(frame), pid);
    return writer_intern_frame(stacks->writer, parent, module, unwind_frame_address(frame));
}

/* Adds the walk's frames below `node`. */
static uint32_t intern_below(struct stacks *stacks, struct stack_history *history,
                             const struct unwind_walk *walk, uint32_t node)
{
    GArray *previous = history->previous;
    if (node != history->previous_root)
        g_array_set_size(previous, 0);
    history->previous_root = node;

    guint level = 0;
    history->is_in_sampler = false;
    for (uint32_t i = walk->depth; i-- > 0;) {
        const unwind_frame frame = walk->frames[i];
        /* Our wrappers are not the program's frames, nor is their own time the program's. */
        if (modules_is_sampler(stacks->modules, unwind_frame_module(frame))) {
            history->is_in_sampler = i == 0;
            continue;
        }
        if (level >= previous->len ||
            g_array_index(previous, struct interned_frame, level).frame != frame) {
            g_array_set_size(previous, level + 1);
            g_array_index(previous, struct interned_frame, level) =
                (struct interned_frame){frame, intern_frame(stacks, history->pid, node, frame)};
        }
        node = g_array_index(previous, struct interned_frame, level++).node;
    }
    return history->is_in_sampler
               ? writer_intern_frame(stacks->writer, node, MODULE_MARKER, MARKER_PROFILER)
               : node;
}

uint32_t stacks_intern(struct stacks *stacks, struct stack_history *history,
                       const struct unwind_walk *walk, enum unwind_end end)
{
    return intern_below(
        stacks, history, walk,
        end == UNWIND_WHOLE && walk->depth != 0
            ? WRITER_ROOT
            : stacks_intern_marker(stacks, 0,
                                   end == UNWIND_TOO_DEEP ? MARKER_TOO_DEEP : MARKER_BROKEN_STACK));
}

/* Drops the frames by which a worker's thread was started. False if the runtime has none. */
static bool cut_at_runtime(struct unwind_walk *walk, uint32_t runtime_module)
{
    for (uint32_t depth = walk->depth; runtime_module != 0 && depth > 0; depth--) {
        if (unwind_frame_module(walk->frames[depth - 1]) == runtime_module) {
            walk->depth = depth;
            return true;
        }
    }
    return false;
}

static enum unwind_end finish_walk(struct stacks *stacks, struct unwind_walk *walk)
{
    const enum unwind_end end = learner_walk(stacks->learner, walk);

    /* A stack too large to copy is whole only if the handler has every rule beforehand. */
    if (end == UNWIND_UNREADABLE && walk->high - walk->low > LARGEST_STACK_COPY / 2)
        for (uint32_t i = 0; i < walk->depth; i++)
            learner_queue_module(stacks->learner, unwind_frame_module(walk->frames[i]));
    return end;
}

bool stacks_intern_sample(struct stacks *stacks, struct stack_history *history, GArray *space,
                          const struct sample_record *sample, size_t size, uint32_t *node)
{
    const uint32_t depth = *(const volatile uint16_t *)&sample->depth;
    enum unwind_end end = *(const volatile uint8_t *)&sample->end;
    const bool has_copy = end == UNWIND_NOT_LEARNED;
    const size_t fixed_size =
        sizeof *sample + depth * sizeof(unwind_frame) + (has_copy ? sizeof(struct stack_copy) : 0);
    if (depth > UNWIND_MAX_DEPTH || end > UNWIND_NOT_LEARNED || size < fixed_size)
        return false;

    struct unwind_walk walk = {.frames = stacks->frames};
    if (has_copy) {
        if (history->readable_pid == 0 && !(history->pid & PID_NESTED) &&
            proc_is_descendant(history->pid & ~(uint32_t)PID_FLAGS))
            history->readable_pid = history->pid & ~(uint32_t)PID_FLAGS;
        const struct stack_copy *copy = (const void *)&sample->frames[depth];
        walk = stacks_begin_walk(stacks, space, history->readable_pid, copy->words,
                                 copy->address & -sizeof(uint64_t), size - fixed_size);
        walk.registers = copy->registers;
    }
    walk.depth = depth;
    memcpy(walk.frames, sample->frames, depth * sizeof(unwind_frame));
    if (has_copy)
        end = finish_walk(stacks, &walk);
    else if (end == UNWIND_BROKEN || end == UNWIND_UNREADABLE)
        learner_mend(stacks->learner, &walk);
    if (sample->leaf != 0 && walk.depth != 0)
        walk.frames[0] = sample->leaf;
    *node = end == UNWIND_WHOLE && cut_at_runtime(&walk, sample->runtime_module)
                ? intern_below(stacks, history, &walk, *node)
                : stacks_intern(stacks, history, &walk, end);
    return true;
}

uint32_t stacks_intern_marker(struct stacks *stacks, unwind_frame caller, enum marker marker)
{
    const uint32_t parent =
        caller != 0 ? intern_frame(stacks, 0, WRITER_ROOT, caller) : WRITER_ROOT;
    return writer_intern_frame(stacks->writer, parent, MODULE_MARKER, marker);
}

bool stacks_keep_learning(struct stacks *stacks)
{
    return learner_work_ahead(stacks->learner, PAGES_PER_SLICE);
}

void stack_history_init(struct stack_history *history, uint32_t pid)
{
    *history = (struct stack_history){
        .pid = pid,
        .previous = g_array_new(FALSE, FALSE, sizeof(struct interned_frame)),
    };
}

void stack_history_clear(struct stack_history *history)
{
    g_array_unref(history->previous);
}

/* Not from a server: the rings would fill meanwhile. */
static struct elf_file *open_debug_file(const struct image *image, void *unused G_GNUC_UNUSED)
{
    const struct elf_file *file = image->file;
    return file->path != NULL ? debug_file_find_in_root("", file->path, file) : NULL;
}

struct stacks *stacks_new(struct unwind_table *table, struct modules *modules,
                          struct writer *writer)
{
    struct stacks *stacks = g_new0(struct stacks, 1);
    stacks->writer = writer;
    stacks->modules = modules;
    stacks->learner =
        learner_new(table, (struct learner_modules){modules_image, open_debug_file, modules});
    return stacks;
}

struct learner *stacks_learner(const struct stacks *stacks)
{
    return stacks->learner;
}

void stacks_free(struct stacks *stacks)
{
    learner_save(stacks->learner);
    learner_free(stacks->learner);
    g_free(stacks);
}
