/* The search reads x86-64 instructions. Elsewhere frames are found through the stack pointer. */

#include "unwind/frame_search.h"

#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    FRAME_ALIGNMENT = 16,
    SEARCHED_BYTES = 64 << 10,
    PROLOGUE_SIZE = 48,
    LONGEST_CALL = 7,
};

/* How well the instruction before a return address fits a call of the function. */
enum fit {
    NOT_A_CALL,
    CALLS_ANOTHER,
    MAY_CALL_IT
};

struct search {
    struct learner *learner;
    struct unwind_walk *walk;
    uint32_t module;
    uint64_t function;
};

/* What the prologue takes from the stack after it has set the frame pointer, as far as shows. */
static uint64_t least_frame_size(struct image *image, uint64_t function, uint64_t pc)
{
    uint8_t code[PROLOGUE_SIZE + LONGEST_CALL];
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
    int32_t large;
    memcpy(&large, at + 3, sizeof large);
    if (memcmp(at, "\x48\x83\xec", 3) == 0 && at[3] < 0x80)
        return size + at[3];
    return memcmp(at, "\x48\x81\xec", 3) == 0 && large > 0 ? size + (uint64_t)large : size;
}

static bool is_indirect_call(const uint8_t code[LONGEST_CALL])
{
    for (int length = 2; length <= LONGEST_CALL; length++)
        if (length != 5 && code[LONGEST_CALL - length] == 0xff &&
            (code[LONGEST_CALL - length + 1] & 0x38) == 0x10)
            return true;
    return false;
}

static enum fit judge_call(const struct search *search, uint64_t return_address)
{
    struct unwind_mapping mapping;
    if (!search->walk->find_mapping(search->walk, return_address, &mapping))
        return NOT_A_CALL;
    struct image *image = learner_image(search->learner, (uint32_t)mapping.module);
    const uint64_t address = return_address - mapping.bias;
    uint8_t code[LONGEST_CALL];
    if (image == NULL || address > image->code_end ||
        !image_read(image, address - sizeof code, code, sizeof code))
        return NOT_A_CALL;
    if (code[2] != 0xe8)
        return is_indirect_call(code) ? MAY_CALL_IT : NOT_A_CALL;
    int32_t distance;
    memcpy(&distance, code + 3, sizeof distance);
    return mapping.module != search->module || address + (uint64_t)distance == search->function
               ? MAY_CALL_IT
               : CALLS_ANOTHER;
}

/* Takes the lowest frame that was entered by a fitting call and from which the stack is whole. */
static bool find_frame(const struct search *search, uint64_t lowest, enum fit least)
{
    struct unwind_walk *walk = search->walk;
    const struct unwind_registers registers = walk->registers;
    const uint32_t depth = walk->depth;
    uint64_t word;
    for (uint64_t fp = (lowest + FRAME_ALIGNMENT - 1) & -(uint64_t)FRAME_ALIGNMENT;
         fp < lowest + SEARCHED_BYTES && unwind_read(walk, fp + WORD, &word);
         fp += FRAME_ALIGNMENT) {
        /* Right where the prologue puts it, a call of another function was a tail call to this. */
        if (judge_call(search, word) < (fp == lowest ? CALLS_ANOTHER : least))
            continue;
        walk->registers.value[REGISTER_FP] = fp;
        walk->registers.known |= UINT64_C(1) << REGISTER_FP;
        if (learner_walk(search->learner, walk) == UNWIND_WHOLE)
            return true;
        walk->registers = registers;
        walk->depth = depth;
    }
    return false;
}

enum unwind_end walk_without_frame_pointer(struct learner *learner, struct unwind_walk *walk)
{
    const enum unwind_end end = learner_walk(learner, walk);
    if (ARCH_LINK_REGISTER >= 0 || end != UNWIND_BROKEN || walk->depth == 0 ||
        walk->registers.known & UINT64_C(1) << REGISTER_FP)
        return end;
    const unwind_frame stuck = walk->frames[walk->depth - 1];
    struct search search = {learner, walk, .module = unwind_frame_module(stuck)};
    struct image *image = learner_image(learner, search.module);
    if (image == NULL || image->function_count == 0 ||
        table_find_rule(walk->table, stuck) < RULE_FIRST)
        return end;

    const uint64_t pc = unwind_frame_address(stuck);
    search.function = image_function_start(image, image_function_at(image, pc));
    const uint64_t lowest =
        walk->registers.value[REGISTER_SP] + least_frame_size(image, search.function, pc);
    walk->depth--;
    if (find_frame(&search, lowest, MAY_CALL_IT))
        return UNWIND_WHOLE;
    walk->frames[walk->depth++] = stuck;
    return end;
}
