#include "unwind/walk/generated.h"

#include "unwind/walk/step.h"

unwind_frame stub_key(const uint8_t code[STUB_SIZE])
{
    uint32_t hash = 0x811c9dc5;
    for (size_t i = 0; i < STUB_SIZE; i++)
        hash = (hash ^ code[i]) * 0x01000193;
    return unwind_frame_at(UNWIND_STUB_MODULE, hash);
}

/* Code that we may not read gets the benefit of the doubt. */
static enum call_kind call_before(struct unwind_walk *walk, uint64_t address)
{
    uint8_t code[ARCH_LONGEST_CALL];
    const enum code_access access = walk->read_code(walk, address - sizeof code, code, sizeof code);
    return access == CODE_READ      ? arch_call_kind(code)
           : access == CODE_UNKNOWN ? CALL_THROUGH_POINTER
                                    : CALL_NONE;
}

bool generated_follows_call(struct unwind_walk *walk)
{
    return call_before(walk, walk->registers.value[REGISTER_PC]) != CALL_NONE;
}

static bool is_in_module(struct unwind_walk *walk, uint64_t return_address)
{
    struct unwind_mapping mapping;
    return walk->find_mapping(walk, return_address - 1, &mapping);
}

bool frame_pointer_seems_own(struct unwind_walk *walk, enum call_kind least)
{
    enum {
        LARGEST_FRAME = 8192
    };
    const uint64_t sp = walk->registers.value[REGISTER_SP], fp = walk->registers.value[REGISTER_FP];
    if (fp - sp > LARGEST_FRAME)
        return false;
    uint64_t word;
    for (uint64_t at = sp; at < fp; at += sizeof word)
        if (unwind_read(walk, at, &word) && (word = arch_code_address(word)) > LARGEST_FRAME &&
            word >> UNWIND_ADDRESS_BITS == 0 && is_in_module(walk, word) &&
            call_before(walk, word) >= least)
            return false;
    return true;
}

/* A module reaches generated code through a pointer, so any other return address is stale. */
static int step_to_module(struct unwind_walk *walk, const struct unwind_rule *rule)
{
    uint64_t sp, pc;
    return find_caller(walk, rule, &sp, &pc) == STEPPED && is_in_module(walk, pc) &&
                   call_before(walk, pc) == CALL_THROUGH_POINTER
               ? apply(walk, rule)
               : UNWIND_BROKEN;
}

static int step_by_frame_pointer(struct unwind_walk *walk)
{
    const uint64_t fp = walk->registers.value[REGISTER_FP];
    uint64_t sp, pc, next;
    if (!lies_just_above(fp, walk->registers.value[REGISTER_SP]) ||
        find_caller(walk, &FRAME_POINTER_RULE, &sp, &pc) != STEPPED)
        return UNWIND_BROKEN;
    /* A generated caller need not have made a call: an interpreter pushes return addresses. */
    if (unwind_read(walk, fp, &next) && lies_just_above(next, sp - sizeof sp) &&
        !is_in_module(walk, pc))
        return apply(walk, &FRAME_POINTER_RULE);
    /* The entry to a JIT keeps a frame pointer. A lone frame may have left its caller's in place.
     */
    const bool is_lone =
        walk->depth == 0 || unwind_frame_module(walk->frames[walk->depth - 1]) != UNWIND_NO_MODULE;
    return !is_lone || frame_pointer_seems_own(walk, CALL_THROUGH_POINTER)
               ? step_to_module(walk, &FRAME_POINTER_RULE)
               : UNWIND_BROKEN;
}

int generated_step(struct unwind_walk *walk)
{
    uint8_t code[STUB_SIZE];
    if (walk->read_code(walk, walk->registers.value[REGISTER_PC], code, sizeof code) == CODE_READ &&
        arch_may_return(code, sizeof code)) {
        const uint16_t rule = rule_at(walk, stub_key(code));
        if (rule == RULE_NOT_LEARNED)
            return UNWIND_NOT_LEARNED;
        if (rule >= RULE_FIRST)
            return apply(walk, &walk->table->rules[rule]);
    }
    return walk->registers.interrupted && step_to_module(walk, &ARCH_FRAMELESS_RULE) == STEPPED
               ? STEPPED
               : step_by_frame_pointer(walk);
}
