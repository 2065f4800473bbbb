#include "sampler/handler/sample/openmp.h"

#include "unwind/walk/step.h"

/* Not on the openers' stacks, since an idle worker keeps its pointer for any length of time. */
struct parallel_region parallel_regions[MAX_RINGS][MOST_OPENED_BY_THREAD];

bool opener_is_current(const struct opener *opener)
{
    /* Acquire: all that was read of the region comes before this look at its sequence. */
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&opener->source->sequence, memory_order_relaxed) ==
           opener->sequence;
}

static bool read_opener(struct openmp_team *team, struct opener *opener)
{
    const struct parallel_region *region = opener->source = team->region;
    /* Acquire: the fields were written before it opened. */
    opener->sequence = atomic_load_explicit(&region->sequence, memory_order_acquire);
    const uint64_t *registers = region->registers;
    if (opener->sequence % 2 == 0 || region->opener != team->opener || region->body != team->body ||
        !is_readable((uint64_t)registers) || !is_readable((uint64_t)&registers[REGISTER_COUNT - 1]))
        return false;
    raw_copy(opener->registers.value, registers, sizeof opener->registers.value);
    opener->registers.interrupted = 0;
    opener->registers.known =
        register_bit(REGISTER_SP) | register_bit(REGISTER_PC) | register_bit(REGISTER_FP);
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        opener->registers.known |= register_bit(ARCH_SAVED_REGISTERS[i]);
    opener->stack = region->stack;
    opener->region = region->region;
    opener->runtime_module = region->runtime_module;
    *team = region->outer;
    return opener_is_current(opener);
}

size_t openmp_find_openers(const struct sampled_thread *worker,
                           struct opener found[DEEPEST_NESTING])
{
    struct openmp_team team = worker->team;
    size_t count = 0;
    while (count < DEEPEST_NESTING && team.region != NULL && read_opener(&team, &found[count]))
        count++;
    return count;
}
