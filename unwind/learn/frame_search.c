/* The search reads x86-64 instructions. Elsewhere frames are found through the stack pointer. */

#include "unwind/learn/frame_search.h"

#include <string.h>

#include "unwind/learn/calls.h"

enum {
    WORD = sizeof(uint64_t),
    FRAME_ALIGNMENT = 16,
    SEARCHED_BYTES = 64 << 10,
    PROLOGUE_SIZE = 64,
    LONGEST_INSTRUCTION = 7,
};

/* What the prologue takes from the stack after it has set the frame pointer, as far as shows. */
static uint64_t least_frame_size(struct image *image, uint64_t function, uint64_t pc)
{
    uint8_t code[PROLOGUE_SIZE + LONGEST_INSTRUCTION];
    const size_t length = pc - function < PROLOGUE_SIZE ? pc - function : PROLOGUE_SIZE;
    const uint8_t *at = image_read(image, function, code, sizeof code)
                            ? memmem(code, length, "\x48\x89\xe5", 3)
                            : NULL;
    if (at == NULL)
        return 0;
    uint64_t size = 0;
    for (at += 3; at < code + length; size += WORD) {
        const bool pushes_high_register = at[0] == 0x41 && (at[1] & 0xfc) == 0x54;
        if (!pushes_high_register && at[0] != 0x53)
            break;
        at += pushes_high_register ? 2 : 1;
    }
    /* Other instructions are scheduled among the pushes, and stack probes split the subtraction. */
    for (; at < code + length && at[0] != 0xe8; at++) {
        int32_t large;
        memcpy(&large, at + 3, sizeof large);
        if (memcmp(at, "\x48\x83\xec", 3) == 0 && at[3] < 0x80)
            size += at[3];
        else if (memcmp(at, "\x48\x81\xec", 3) == 0 && large > 0)
            size += (uint64_t)large;
    }
    return size;
}

struct search {
    struct learner *learner;
    struct unwind_walk *walk;
    unwind_frame stuck; /* In the function whose frame is sought. */
    uint64_t lowest;    /* Where its frame pointer is, if the prologue shows the whole frame. */
    struct unwind_registers registers;
    uint32_t depth;
};

/* Walks on with this frame pointer, and tells how well that fits. */
static enum call_fit try_frame(const struct search *search, uint64_t fp)
{
    struct unwind_walk *walk = search->walk;
    uint64_t return_address;
    struct unwind_mapping mapping;
    if (!unwind_read(walk, fp + WORD, &return_address) ||
        !walk->find_mapping(walk, return_address, &mapping))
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
    /* Only the frame that the prologue names is trusted through guesses. */
    for (uint32_t i = search->depth + 1; fp != search->lowest && i < walk->depth; i++)
        if (learner_rule(search->learner, walk->frames[i]) < RULE_OUTERMOST)
            return NOT_A_CALL;
    return fit;
}

static bool is_recursive(const struct search *search)
{
    const struct unwind_walk *walk = search->walk;
    for (uint32_t i = search->depth + 2; i < walk->depth; i++)
        if (call_fit(search->learner, walk->frames[i], search->stuck) == CALLS_IT)
            return true;
    return false;
}

/* Dead locals hold the remains of earlier calls, so a direct call further up beats a possible one.
 */
static bool find_frame(const struct search *search)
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
        if (fit == MAY_CALL_IT && possible == 0)
            possible = fp;
    }
    return (direct != 0 || possible != 0) &&
           try_frame(search, direct != 0 ? direct : possible) != NOT_A_CALL;
}

enum unwind_end walk_without_frame_pointer(struct learner *learner, struct unwind_walk *walk)
{
    const enum unwind_end end = learner_walk(learner, walk);
    if (ARCH_LINK_REGISTER >= 0 || end != UNWIND_BROKEN || walk->depth == 0 ||
        walk->registers.known & UINT64_C(1) << REGISTER_FP)
        return end;
    const unwind_frame stuck = walk->frames[walk->depth - 1];
    struct image *image = learner_image(learner, unwind_frame_module(stuck));
    if (image == NULL || image->function_count == 0 ||
        table_find_rule(walk->table, stuck) < RULE_FIRST)
        return end;

    const uint64_t pc = unwind_frame_address(stuck);
    const uint64_t function = image_function_start(image, image_function_at(image, pc));
    const uint64_t lowest =
        walk->registers.value[REGISTER_SP] + least_frame_size(image, function, pc);
    const struct search search = {learner, walk, stuck, lowest, walk->registers, walk->depth - 1};
    if (find_frame(&search))
        return UNWIND_WHOLE;
    walk->depth = search.depth;
    walk->frames[walk->depth++] = stuck;
    return end;
}
