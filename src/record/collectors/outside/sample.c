#include "src/record/collectors/outside/sample.h"

#include "src/record/collectors/outside/registers.h"
#include "src/record/recorder/live_stack.h"
#include "unwind/learn/calls.h"

/* Follows the header, the ids and any period. After it come the registers and the stack. */
struct callchain {
    uint64_t length;
    uint64_t addresses[];
};

/* A part of the kernel's own walk, innermost first. */
struct callchain_part {
    const uint64_t *addresses;
    size_t length;
};

static const uint64_t *after_ids(const struct perf_event_header *record)
{
    return (const uint64_t *)((const struct record_id *)(record + 1) + 1);
}

uint64_t sample_weight(const struct perf_event_header *record, uint64_t fixed_period)
{
    return fixed_period != 0 ? fixed_period : *after_ids(record);
}

/* The addresses that follow the mark `context`, PERF_CONTEXT_USER or PERF_CONTEXT_KERNEL. */
static struct callchain_part callchain_part_of(const struct callchain *sample, uint64_t context)
{
    const uint64_t *address = sample->addresses, *const end = address + sample->length;
    while (address < end && *address++ != context)
        continue;
    struct callchain_part chain = {address, 0};
    while (address < end && *address++ < (uint64_t)PERF_CONTEXT_MAX)
        chain.length++;
    return chain;
}

static unwind_frame frame_of(struct unwind_walk *walk, uint64_t address)
{
    struct unwind_mapping mapping;
    return walk->find_mapping(walk, address, &mapping)
               ? unwind_frame_at((uint32_t)mapping.module, address - mapping.bias)
               : unwind_frame_at(UNWIND_NO_MODULE, address);
}

/*
 * The kernel followed the frame pointers at the time of the interrupt, also beyond our copy and
 * onto another stack (from C back to a goroutine). If our walk has stopped on that path, and the
 * path leads to an entry point, the rest of it completes the stack.
 */
static bool complete_from_chain(struct learner *learner, struct unwind_walk *walk,
                                struct callchain_part chain, uint64_t sampled_fp)
{
    if (!(walk->registers.known & UINT64_C(1) << REGISTER_FP))
        return false;
    size_t next = 1;
    for (uint64_t fp = sampled_fp; fp != walk->registers.value[REGISTER_FP]; next++)
        if (next >= chain.length || !unwind_read(walk, fp, &fp))
            return false;

    for (uint32_t depth = walk->depth; next < chain.length && depth < walk->capacity; next++) {
        const unwind_frame frame = frame_of(walk, arch_code_address(chain.addresses[next]) - 1);
        if (unwind_frame_module(frame) == UNWIND_NO_MODULE)
            return false;
        walk->frames[depth++] = frame;
        if (learner_rule(learner, frame) == RULE_OUTERMOST) {
            walk->depth = depth;
            return true;
        }
    }
    return false;
}

static bool is_in_go(struct learner *learner, unwind_frame frame)
{
    const struct image *image = learner_image(learner, unwind_frame_module(frame));
    return image != NULL && image_is_go(image, unwind_frame_address(frame));
}

/*
 * Whether the thread still seems to be in the call from Go to C that was sampled. The live Go
 * frames belong to the sample only then. It compares the top of the C stack with the copy: if the
 * sampled return address there has been overwritten, Go has since called something else.
 */
static bool is_in_same_call(struct unwind_walk *walk, uint32_t tid)
{
    uint64_t now[64];
    const uint64_t top = walk->registers.value[REGISTER_SP];
    const size_t size = MIN(top - walk->low, sizeof now);
    if (!live_read(tid, top - size, now, size))
        return false;
    for (size_t i = 0; i < size / sizeof *now; i++) {
        uint64_t then;
        if (unwind_read(walk, top - size + i * sizeof then, &then) && then != now[i] &&
            walk->depth > 1 && frame_of(walk, then - 1) == walk->frames[walk->depth - 2])
            return false;
    }
    return true;
}

/*
 * The kernel's copy ends at its size, or at the first page that was never touched (in a large
 * buffer, say). The frames beyond are older and seldom change, so they are read now, a moment
 * late, and kept only if each one's call fits the frame below it.
 */
static bool complete_from_live_stack(struct learner *learner, struct unwind_walk *walk,
                                     uint32_t tid)
{
    struct unwind_walk copied = *walk;
    const uint32_t copied_depth = walk->depth--;
    const unwind_frame last_copied = walk->frames[walk->depth];
    bool fits = live_walk(tid, learner_walk, learner, walk) == UNWIND_WHOLE;
    /* The outermost frame may have been planted, without a call. */
    for (uint32_t i = copied_depth; fits && i + 1 < walk->depth; i++)
        fits = call_fit(learner, walk->frames[i], walk->frames[i - 1]) >= MAY_CALL_IT;
    walk->frames[copied_depth - 1] = last_copied;
    fits = fits && (!is_in_go(learner, last_copied) || is_in_same_call(&copied, tid));
    if (!fits)
        walk->depth = copied_depth;
    return fits;
}

static uint32_t intern_user_stack(struct recorder *recorder, struct task *task,
                                  const struct callchain *sample)
{
    const uint64_t *word = sample->addresses + sample->length;
    const uint64_t abi = *word++;
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return stacks_intern_marker(recorder->stacks, 0, MARKER_BROKEN_STACK);
    struct unwind_registers registers;
    perf_read_registers(word, &registers);
    word += REGISTER_COUNT;
    const uint64_t reserved = *word++, copied = reserved != 0 ? word[reserved / sizeof *word] : 0;

    struct unwind_walk walk = stacks_begin_walk(recorder->stacks, task->process->space, task->tid,
                                                word, registers.value[REGISTER_SP], copied);
    walk.registers = registers;
    if (abi != PERF_SAMPLE_REGS_ABI_64) {
        /* The walk knows only 64-bit frames, so a 32-bit program has just its leaf. */
        walk.frames[walk.depth++] = frame_of(&walk, registers.value[REGISTER_PC]);
        return stacks_intern(recorder->stacks, &task->history, &walk, UNWIND_BROKEN);
    }
    struct learner *learner = stacks_learner(recorder->stacks);
    enum unwind_end end = learner_walk(learner, &walk);
    if (end != UNWIND_WHOLE &&
        complete_from_chain(learner, &walk, callchain_part_of(sample, (uint64_t)PERF_CONTEXT_USER),
                            registers.value[REGISTER_FP]))
        end = UNWIND_WHOLE;
    if (end == UNWIND_UNREADABLE && walk.depth != 0 &&
        complete_from_live_stack(learner, &walk, task->tid))
        end = UNWIND_WHOLE;
    return stacks_intern(recorder->stacks, &task->history, &walk, end);
}

uint32_t sample_intern_stack(struct recorder *recorder, struct task *task,
                             const struct perf_event_header *record, uint64_t fixed_period)
{
    const struct callchain *sample = (const void *)(after_ids(record) + (fixed_period == 0));
    uint32_t node = intern_user_stack(recorder, task, sample);
    const struct callchain_part kernel = callchain_part_of(sample, (uint64_t)PERF_CONTEXT_KERNEL);
    for (size_t i = kernel.length; i-- > 0;)
        node = writer_intern_frame(recorder->writer, node, MODULE_KERNEL,
                                   kernel.addresses[i] - (i != 0));
    return node;
}
