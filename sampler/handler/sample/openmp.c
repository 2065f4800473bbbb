#include "sampler/handler/sample/openmp.h"

#include "unwind/walk/step.h"

enum {
    MOST_OPEN_REGIONS = 1024
};

/* A record's sequence goes through these, modulo their number. */
enum {
    FREE,
    CLAIMED,
    OPEN,
    PHASES = 4
};

/* Not on the openers' stacks, since an idle worker keeps its pointer for any length of time. */
static struct parallel_region regions[MOST_OPEN_REGIONS];

static bool claim(struct parallel_region *region, uint64_t *sequence)
{
    *sequence = atomic_load_explicit(&region->sequence, memory_order_relaxed);
    /* Acquire: its last opener has done with it. */
    return *sequence % PHASES == FREE &&
           atomic_compare_exchange_strong_explicit(&region->sequence, sequence, *sequence + CLAIMED,
                                                   memory_order_acquire, memory_order_relaxed);
}

struct parallel_region *parallel_region_open(const struct sampled_thread *opener,
                                             const uint64_t registers[REGISTER_COUNT])
{
    for (uint32_t i = 0; opener != NULL && opener->ring != NULL && i < MOST_OPEN_REGIONS; i++) {
        /* A thread keeps to the same few, which so stay in its cache. */
        struct parallel_region *region = &regions[(opener->ring_index * 4 + i) % MOST_OPEN_REGIONS];
        uint64_t sequence;
        if (!claim(region, &sequence))
            continue;
        if (region->opener != opener)
            region->opener = opener;
        region->registers = registers;
        region->stack = opener->stack;
        region->region = opener->region != NULL ? *opener->region : 0;
        region->outer = opener->team;
        region->runtime_module = opener->team.region != NULL ? openmp_runtime_of(opener) : 0;
        /* Release: a sample that finds it open finds all of the above. */
        atomic_store_explicit(&region->sequence, sequence + OPEN, memory_order_release);
        return region;
    }
    return NULL;
}

void parallel_region_close(struct parallel_region *region)
{
    const uint64_t sequence = atomic_load_explicit(&region->sequence, memory_order_relaxed);
    /* Release: for the next opener. */
    atomic_store_explicit(&region->sequence, sequence - OPEN + PHASES, memory_order_release);
    /* Release: a sample that sees our stack change from here on must see the region closed. */
    atomic_thread_fence(memory_order_release);
}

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
    if (opener->sequence % PHASES != OPEN || region->opener != team->opener ||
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
