#include "unwind/walk/walk.h"

#include "unwind/walk/generated.h"
#include "unwind/walk/step.h"

enum {
    RECENT_MAPPINGS = 4,
    CACHE_LINE = 64,
    PREFETCHED_STACK = 4096,
};

/* The mappings met in this walk: a stack goes back and forth between a few. */
struct recent_mappings {
    struct unwind_mapping mappings[RECENT_MAPPINGS];
    unsigned count;
};

static inline unwind_frame locate(struct unwind_walk *walk, struct recent_mappings *recent,
                                  uint64_t address)
{
    for (unsigned i = 0; i < recent->count && i < RECENT_MAPPINGS; i++) {
        const struct unwind_mapping *mapping = &recent->mappings[i];
        if (address >= mapping->start && address < mapping->end)
            return unwind_frame_at((uint32_t)mapping->module, address - mapping->bias);
    }
    struct unwind_mapping found;
    if (!walk->find_mapping(walk, address, &found))
        return unwind_frame_at(UNWIND_NO_MODULE, address);
    recent->mappings[recent->count++ % RECENT_MAPPINGS] = found;
    return unwind_frame_at((uint32_t)found.module, address - found.bias);
}

void unwind_prefetch(const struct unwind_walk *walk, const unwind_frame *likely, uint32_t count)
{
    const uint64_t sp = walk->registers.value[REGISTER_SP];
    for (uint64_t line = sp; line < sp + PREFETCHED_STACK; line += CACHE_LINE)
        __builtin_prefetch((const void *)(line + walk->shift));
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t entry =
            atomic_load_explicit(cache_slot(walk->cache, likely[i]), memory_order_relaxed);
        __builtin_prefetch(&walk->table->rules[(uint16_t)(entry >> 32)]);
    }
}

void unwind_forget_suspects(const struct unwind_walk *walk)
{
    for (uint32_t i = 0; i < walk->depth; i = unwind_next_suspect(walk, i))
        atomic_store_explicit(cache_slot(walk->cache, walk->frames[i]), 0, memory_order_relaxed);
}

enum unwind_end unwind_walk(struct unwind_walk *walk)
{
    struct recent_mappings recent;
    recent.count = 0;
    while (walk->depth < walk->capacity) {
        const bool interrupted = walk->registers.interrupted;
        const unwind_frame frame =
            locate(walk, &recent, walk->registers.value[REGISTER_PC] - !interrupted);
        const bool is_generated = unwind_frame_module(frame) == UNWIND_NO_MODULE;
        int status;
        if (!is_generated) {
            const uint16_t rule = rule_at(walk, frame);
            status = rule >= RULE_FIRST       ? apply(walk, &walk->table->rules[rule])
                     : rule == RULE_OUTERMOST ? UNWIND_WHOLE
                                              : UNWIND_NOT_LEARNED;
        } else if (!interrupted && walk->depth != 0 &&
                   unwind_frame_module(walk->frames[walk->depth - 1]) != UNWIND_NO_MODULE &&
                   !generated_follows_call(walk)) {
            /* The last frame's rule has led to some other word. */
            status = UNWIND_BROKEN;
        } else {
            status = generated_step(walk);
        }
        if (status == UNWIND_NOT_LEARNED)
            return UNWIND_NOT_LEARNED;
        /* An address in no module that leads nowhere was probably no return address. */
        if (status == STEPPED || interrupted || !is_generated)
            walk->frames[walk->depth++] = frame;
        if (status != STEPPED)
            return (enum unwind_end)status;
    }
    return UNWIND_TOO_DEEP;
}
