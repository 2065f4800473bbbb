/*
 * The OpenMP parallel regions that are open. The frames above the call that opened one do not
 * change while it runs, so a worker's handler walks them from the registers of that call.
 */
#pragma once

#include "sampler/handler/state.h"

enum {
    SHARED_ARGUMENTS = 12,
    DEEPEST_NESTING = 8,
};

struct parallel_region {
    /* What every worker reads as it starts, so it is written only when it changes. */
    alignas(128) uint64_t first_word; /* See GOMP_REDUCTIONS. */
    const struct sampled_thread *opener;
    uint64_t body, argument_count, arguments[SHARED_ARGUMENTS];

    /* What only a sample makes them read. */
    alignas(128) _Atomic uint64_t sequence; /* See enum in openmp.c. */
    const uint64_t *registers;              /* The opener's at its call, on its stack. */
    struct stack_bounds stack;
    uint32_t region;          /* The region library's, as in struct sample_record. */
    uint32_t runtime_module;  /* Where the opener's own start routine lies. */
    struct openmp_team outer; /* The team in which the opener is itself a worker. */
    struct binding *lazy_binding;
};

/*
 * Claims a record for a region that `opener`, the calling thread, opens now. NULL if that is not
 * sampled, or too many are open. It borrows `registers` until parallel_region_close().
 */
struct parallel_region *parallel_region_open(const struct sampled_thread *opener,
                                             const uint64_t registers[REGISTER_COUNT]);
void parallel_region_close(struct parallel_region *region);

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

/* The module that a worker's own frames are taken to start in. */
static inline uint32_t openmp_runtime_of(const struct sampled_thread *worker)
{
    return unwind_frame_module(worker->ring->identity.start_routine);
}
