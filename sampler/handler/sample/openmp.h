/*
 * The OpenMP parallel regions that are open. The frames above the call that opened one do not
 * change while it runs, so a worker's handler walks them from the registers of that call.
 */
#pragma once

#include "sampler/handler/state.h"

enum {
    SHARED_ARGUMENTS = 11,
    MOST_OPENED_BY_THREAD = 4,
    DEEPEST_NESTING = 8,
};

struct parallel_region {
    /* What every worker reads as it starts, so it is written only when it changes. */
    alignas(128) uint64_t first_word; /* See GOMP_REDUCTIONS. */
    const struct sampled_thread *opener;
    struct binding *lazy_binding;
    uint64_t body, argument_count, arguments[SHARED_ARGUMENTS];

    /* What only a sample makes them read. Even a load on a mispredicted path would cost 10%. */
    alignas(128) _Atomic uint64_t sequence; /* Odd while it is open. */
    const uint64_t *registers;              /* The opener's at its call, on its stack. */
    struct stack_bounds stack;
    uint32_t region;          /* The region library's, as in struct sample_record. */
    uint32_t runtime_module;  /* Where the opener's own start routine lies. */
    struct openmp_team outer; /* The team in which the opener is itself a worker. */
};

/* The module that a worker's own frames are taken to start in. */
static inline uint32_t openmp_runtime_of(const struct sampled_thread *worker)
{
    return unwind_frame_module(worker->ring->identity.start_routine);
}

/* By the opener's ring. So each has one writer, and opening takes no locked instruction. */
extern struct parallel_region parallel_regions[MAX_RINGS][MOST_OPENED_BY_THREAD];

/*
 * The record for a region that `opener`, the calling thread, opens now. NULL if that is not
 * sampled, or has too many open. It borrows `registers` until parallel_region_close().
 */
static inline struct parallel_region *parallel_region_open(const struct sampled_thread *opener,
                                                           const uint64_t registers[REGISTER_COUNT])
{
    for (uint32_t i = 0; opener != NULL && opener->ring != NULL && i < MOST_OPENED_BY_THREAD; i++) {
        struct parallel_region *region = &parallel_regions[opener->ring_index][i];
        const uint64_t sequence = atomic_load_explicit(&region->sequence, memory_order_relaxed);
        if (sequence % 2 != 0)
            continue;
        if (region->opener != opener)
            region->opener = opener;
        region->registers = registers;
        region->stack = opener->stack;
        region->region = opener->region != NULL ? *opener->region : 0;
        region->outer = opener->team;
        region->runtime_module = opener->team.region != NULL ? openmp_runtime_of(opener) : 0;
        /* Release: a sample that finds it open finds all of the above. */
        atomic_store_explicit(&region->sequence, sequence + 1, memory_order_release);
        return region;
    }
    return NULL;
}

static inline void parallel_region_close(struct parallel_region *region)
{
    atomic_store_explicit(&region->sequence,
                          atomic_load_explicit(&region->sequence, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    /* Release: a sample that sees the record or our stack change from here on sees it closed. */
    atomic_thread_fence(memory_order_release);
}

/* What a sample needs of one open region. */
struct opener {
    const struct parallel_region *source;
    uint64_t sequence;
    struct unwind_registers registers;
    struct stack_bounds stack;
    uint32_t region, runtime_module;
};

/*
 * Fills in the regions that `worker` serves, from the innermost outwards, and returns how many
 * there are. Signal-safe.
 */
size_t openmp_find_openers(const struct sampled_thread *worker,
                           struct opener found[DEEPEST_NESTING]);

/*
 * Whether the region has been open ever since. It cannot end while a worker runs its code, but can
 * if the worker was only waiting.
 */
bool opener_is_current(const struct opener *opener);
