/* One step of a walk, from a frame to its caller. */
#pragma once

#include "unwind/walk/walk.h"

enum {
    STEPPED = UNWIND_NOT_LEARNED + 1 /* Beside enum unwind_end: the walk goes on. */
};

static inline uint64_t register_bit(unsigned number)
{
    return UINT64_C(1) << number;
}

static inline _Atomic uint64_t *cache_slot(struct unwind_cache *cache, unwind_frame frame)
{
    return &cache->entries[(frame * UINT64_C(0x9e3779b97f4a7c15) >> 40) % UNWIND_CACHE_SIZE];
}

/* The index of the rule at `frame`, by way of the walk's cache. Sets walk->wanted if there is none.
 */
static inline uint16_t rule_at(struct unwind_walk *walk, unwind_frame frame)
{
    /* The rule goes in the address's unused bits. Relaxed: one word, and rules never change. */
    const uint64_t rule_bits = (uint64_t)UINT16_MAX << 32;
    _Atomic uint64_t *slot = cache_slot(walk->cache, frame);
    const uint64_t entry = atomic_load_explicit(slot, memory_order_relaxed);
    uint16_t rule = (uint16_t)(entry >> 32);
    if ((entry & ~rule_bits) != frame) {
        rule = table_find_rule(walk->table, frame);
        /* A later derivation may yet give a module's address a rule. */
        if (rule >= RULE_OUTERMOST ||
            (rule == RULE_NONE && unwind_frame_module(frame) == UNWIND_STUB_MODULE))
            atomic_store_explicit(slot, frame | (uint64_t)rule << 32, memory_order_relaxed);
    }
    if (rule < RULE_OUTERMOST)
        walk->wanted = frame;
    return rule;
}

/* Here and below, an int result is STEPPED, or the enum unwind_end that stops the walk. */
static inline int evaluate(struct unwind_walk *walk, struct unwind_value value, uint64_t caller_sp,
                           uint64_t *result)
{
    if (value.base == BASE_CALLER_SP)
        *result = caller_sp;
    else if (value.base < REGISTER_COUNT && (walk->registers.known & register_bit(value.base)))
        *result = walk->registers.value[value.base];
    else
        return UNWIND_BROKEN;
    *result += (uint64_t)value.offset;
    if (!value.loads)
        return STEPPED;
    if (!unwind_read(walk, *result, result))
        return UNWIND_UNREADABLE;
    *result += (uint64_t)value.addend;
    return STEPPED;
}

/* Sets *sp and *pc to the caller's by `rule`, and leaves the walk's registers as they are. */
static inline int find_caller(struct unwind_walk *walk, const struct unwind_rule *rule,
                              uint64_t *sp, uint64_t *pc)
{
    int status = evaluate(walk, rule->sp, 0, sp);
    if (status != STEPPED || (status = evaluate(walk, rule->pc, *sp, pc)) != STEPPED)
        return status;
    *pc = arch_code_address(*pc);
    /* A stack pointer that comes from elsewhere may go down: it belongs to another stack. */
    const uint64_t callee_sp = walk->registers.value[REGISTER_SP];
    return !rule->sp.loads && rule->sp.base == REGISTER_SP &&
                   (*sp < callee_sp || (*sp == callee_sp && !walk->registers.interrupted))
               ? UNWIND_BROKEN
               : STEPPED;
}

/* Loads the caller's value of a register from `address`, and returns its bit if that is known. */
static inline uint64_t restore(struct unwind_walk *walk, unsigned number, uint64_t address)
{
    struct unwind_registers *registers = &walk->registers;
    if (unwind_read(walk, address, &registers->value[number]))
        return register_bit(number);
    /* The kernel's copy ends at the stack pointer. What was saved below it has been popped. */
    return address < registers->value[REGISTER_SP] ? registers->known & register_bit(number) : 0;
}

/* Replaces the walk's registers with the caller's. */
static inline int apply(struct unwind_walk *walk, const struct unwind_rule *rule)
{
    struct unwind_registers *registers = &walk->registers;
    uint64_t sp, pc, fp = 0, base = 0;
    const int status = find_caller(walk, rule, &sp, &pc);
    if (status != STEPPED)
        return status;
    /* A signal frame is the one that holds both in a saved context. */
    const bool is_signal = rule->sp.loads && rule->pc.loads && rule->pc.base == REGISTER_SP;
    const bool has_fp =
        evaluate(walk, (struct unwind_value){rule->fp.offset, .base = rule->fp.base}, sp, &fp) ==
        STEPPED;
    const bool has_base = evaluate(walk, (struct unwind_value){.base = (uint8_t)rule->saved_base},
                                   sp, &base) == STEPPED;

    uint64_t known = is_signal ? 0 : registers->known & ~register_bit(REGISTER_FP);
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++) {
        if (rule->saved[i] == SAVED_KEPT)
            continue;
        known &= ~register_bit(ARCH_SAVED_REGISTERS[i]);
        if (rule->saved[i] != SAVED_LOST && has_base)
            known |= restore(walk, ARCH_SAVED_REGISTERS[i],
                             base + (uint64_t)rule->saved[i] * sizeof base);
    }
    if (has_fp && rule->fp.loads) {
        known |= restore(walk, REGISTER_FP, fp);
    } else if (has_fp) {
        known |= register_bit(REGISTER_FP);
        registers->value[REGISTER_FP] = fp;
    }
    registers->value[REGISTER_SP] = sp;
    registers->value[REGISTER_PC] = pc;
    registers->known = known | register_bit(REGISTER_SP) | register_bit(REGISTER_PC);
    registers->interrupted = is_signal;
    return STEPPED;
}

/* Whether a frame pointer at `address` could belong to a frame that begins at `base`. */
static inline bool lies_just_above(uint64_t address, uint64_t base)
{
    enum {
        LARGEST_FRAME = 1 << 20
    };
    return address - base < LARGEST_FRAME && address % sizeof address == 0;
}
