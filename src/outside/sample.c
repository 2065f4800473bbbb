#include "src/outside/sample.h"

#include "src/outside/registers.h"

struct sample_start {
    struct perf_event_header header;
    struct record_id id;
    uint64_t period;
    uint64_t chain_length;
    uint64_t chain[]; /* Then the registers' ABI, the registers, and the stack with its sizes. */
};

/* A part of the kernel's own walk, innermost first. */
struct chain {
    const uint64_t *addresses;
    size_t length;
};

uint64_t sample_period(const struct perf_event_header *record)
{
    return ((const struct sample_start *)record)->period;
}

static struct chain chain_in(const struct sample_start *sample, uint64_t context)
{
    const uint64_t *address = sample->chain, *const end = address + sample->chain_length;
    while (address < end && *address++ != context)
        continue;
    struct chain chain = {address, 0};
    while (address < end && *address++ < (uint64_t)PERF_CONTEXT_MAX)
        chain.length++;
    return chain;
}

/*
 * The kernel followed the frame pointers at the time of the interrupt, also beyond our copy and
 * onto another stack (from C back to a goroutine). If our walk has stopped on that path, and the
 * path leads to an entry point, the rest of it completes the stack.
 */
static bool complete_from_chain(struct learner *learner, struct unwind_walk *walk,
                                struct chain chain, uint64_t sampled_fp)
{
    if (!(walk->registers.known & UINT64_C(1) << REGISTER_FP))
        return false;
    size_t next = 1;
    for (uint64_t fp = sampled_fp; fp != walk->registers.value[REGISTER_FP]; next++)
        if (next >= chain.length || !unwind_read(walk, fp, &fp))
            return false;

    for (uint32_t depth = walk->depth; next < chain.length && depth < walk->capacity; next++) {
        const uint64_t call = arch_code_address(chain.addresses[next]) - 1;
        struct unwind_mapping mapping;
        if (!walk->find_mapping(walk, call, &mapping))
            return false;
        const unwind_frame frame = unwind_frame_at((uint32_t)mapping.module, call - mapping.bias);
        walk->frames[depth++] = frame;
        if (learner_rule(learner, frame) == RULE_OUTERMOST) {
            walk->depth = depth;
            return true;
        }
    }
    return false;
}

static uint32_t intern_user_stack(struct ledger *ledger, struct task *task,
                                  const struct sample_start *sample)
{
    const uint64_t *word = sample->chain + sample->chain_length;
    if (*word++ != PERF_SAMPLE_REGS_ABI_64)
        return stacks_intern_marker(ledger->stacks, 0, MARKER_BROKEN_STACK);
    struct unwind_registers registers;
    perf_read_registers(word, &registers);
    word += REGISTER_COUNT;
    const uint64_t reserved = *word++, copied = reserved != 0 ? word[reserved / sizeof *word] : 0;

    struct unwind_walk walk = stacks_begin_walk(ledger->stacks, task->process->space, word,
                                                registers.value[REGISTER_SP], copied);
    walk.registers = registers;
    struct learner *learner = stacks_learner(ledger->stacks);
    enum unwind_end end = learner_walk(learner, &walk);
    if (end != UNWIND_WHOLE &&
        complete_from_chain(learner, &walk, chain_in(sample, (uint64_t)PERF_CONTEXT_USER),
                            registers.value[REGISTER_FP]))
        end = UNWIND_WHOLE;
    return stacks_intern(ledger->stacks, &task->history, &walk,
                         end == UNWIND_UNREADABLE && copied == reserved ? UNWIND_TOO_DEEP : end);
}

uint32_t sample_intern_stack(struct ledger *ledger, struct task *task,
                             const struct perf_event_header *record)
{
    const struct sample_start *sample = (const void *)record;
    uint32_t node = intern_user_stack(ledger, task, sample);
    const struct chain kernel = chain_in(sample, (uint64_t)PERF_CONTEXT_KERNEL);
    for (size_t i = kernel.length; i-- > 0;)
        node = writer_intern_frame(ledger->writer, node, MODULE_KERNEL,
                                   kernel.addresses[i] - (i != 0));
    return node;
}
