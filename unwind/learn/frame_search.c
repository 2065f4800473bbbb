/*
 * The walk gets stuck in a function whose rule needs the frame pointer. Its prologue shows the
 * least that its frame holds, and so the lowest address that the frame pointer can have. From there
 * up, each aligned address is a candidate. One fits if the word above it is a return address after
 * a call, and the walk from there reaches an entry point.
 *
 * A frame's unused locals still hold the return addresses of earlier calls, so several may fit. A
 * fit at the lowest address is taken at once. Otherwise a direct call of the stuck function beats
 * one that only may lead to it. Two direct calls leave the stack broken, unless recursion explains
 * the second: that is better than a wrong caller.
 */

#include "unwind/learn/frame_search.h"

#include "unwind/learn/calls.h"
#include "unwind/learn/derive.h"

enum {
    WORD = sizeof(uint64_t),
    FRAME_ALIGNMENT = 16,
    SEARCHED_BYTES = 64 << 10,
};

struct frame_search {
    struct learner *learner;
    struct unwind_walk *walk;
    unwind_frame stuck; /* In the function whose frame is sought. */
    uint64_t lowest;    /* Where its frame pointer is, if the prologue shows the whole frame. */
    struct unwind_registers registers;
    uint32_t depth;
};

/* Walks on with this frame pointer, and tells how well that fits. */
static enum call_fit try_frame(const struct frame_search *search, uint64_t fp)
{
    struct unwind_walk *walk = search->walk;
    uint64_t return_address;
    struct unwind_mapping mapping;
    if (!unwind_read(walk, fp + WORD, &return_address) ||
        !walk->find_mapping(walk, return_address = arch_code_address(return_address), &mapping))
        return NOT_A_CALL;
    const enum call_fit fit =
        call_fit(search->learner,
                 unwind_frame_at((uint32_t)mapping.module, return_address - 1 - mapping.bias),
                 search->stuck);
    walk->depth = search->depth;
    walk->registers = search->registers;
    walk->registers.value[REGISTER_FP] = fp;
    walk->registers.known |= UINT64_C(1) << REGISTER_FP;
    if (fit == NOT_A_CALL || learner_walk(search->learner, walk) != UNWIND_WHOLE)
        return NOT_A_CALL;
    /*
     * A walk that had to guess at a frame is trusted only from the address that the prologue gives.
     */
    for (uint32_t i = search->depth + 1; fp != search->lowest && i < walk->depth; i++)
        if (learner_rule(search->learner, walk->frames[i]) < RULE_OUTERMOST)
            return NOT_A_CALL;
    return fit;
}

/* Whether the walk just tried meets another direct call of the stuck function, further out. */
static bool is_recursive(const struct frame_search *search)
{
    const struct unwind_walk *walk = search->walk;
    for (uint32_t i = search->depth + 2; i < walk->depth; i++)
        if (call_fit(search->learner, walk->frames[i], search->stuck) == CALLS_IT)
            return true;
    return false;
}

/* On success, the walk holds the whole stack. */
static bool find_frame(const struct frame_search *search)
{
    uint64_t word, possible = 0, direct = 0;
    for (uint64_t fp = (search->lowest + FRAME_ALIGNMENT - 1) & -(uint64_t)FRAME_ALIGNMENT;
         fp < search->lowest + SEARCHED_BYTES && unwind_read(search->walk, fp + WORD, &word);
         fp += FRAME_ALIGNMENT) {
        const enum call_fit fit = try_frame(search, fp);
        /* Right where the prologue puts it, a call of another function was a tail call to this. */
        if ((fit != NOT_A_CALL && fp == search->lowest) ||
            (fit == CALLS_IT && direct == 0 && is_recursive(search)))
            return true;
        /* One of two is stale, and nothing tells which. */
        if (fit == CALLS_IT && direct != 0)
            return false;
        if (fit == CALLS_IT)
            direct = fp;
        if ((fit == MAY_CALL_IT || fit == LEADS_TO_IT) && possible == 0)
            possible = fp;
    }
    return (direct != 0 || possible != 0) &&
           try_frame(search, direct != 0 ? direct : possible) != NOT_A_CALL;
}

enum unwind_end walk_without_frame_pointer(struct learner *learner, struct unwind_walk *walk)
{
    const enum unwind_end end = learner_walk(learner, walk);
    if (end != UNWIND_BROKEN || walk->depth == 0 ||
        walk->registers.known & UINT64_C(1) << REGISTER_FP)
        return end;
    const unwind_frame stuck = walk->frames[walk->depth - 1];
    const struct image *image = learner_image(learner, unwind_frame_module(stuck));
    if (image == NULL || table_find_rule(walk->table, stuck) < RULE_FIRST)
        return end;

    const uint64_t pc = unwind_frame_address(stuck);
    uint64_t function = pc, function_end;
    const struct range *symbol;
    if (!eh_frame_extent(image, pc, &function, &function_end) &&
        (symbol = code_symbol_at(learner_reader(learner), image, pc)) != NULL)
        function = symbol->start;
    struct pair_map *depths = &learner_memo(learner)->frame_depths;
    const uint32_t depth =
        pair_map_find(depths, stuck, 0)
            ?: pair_map_intern(
                   depths, stuck, 0,
                   1 + (uint32_t)derive_frame_depth(learner_reader(learner), image, function, pc));
    const uint64_t lowest = walk->registers.value[REGISTER_SP] + depth - 1;
    const struct frame_search search = {learner,         walk,           stuck, lowest,
                                        walk->registers, walk->depth - 1};
    if (find_frame(&search))
        return UNWIND_WHOLE;
    walk->depth = search.depth;
    walk->frames[walk->depth++] = stuck;
    return end;
}
