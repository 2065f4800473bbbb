/* Included by unwind/arch/handler/rules.h, which says what it has to define. */
#pragma once

enum {
    ARCH_LONGEST_CALL = 4
};

static const struct unwind_rule ARCH_FRAMELESS_RULE = {
    .sp = {.base = REGISTER_SP},
    .pc = {.base = REGISTER_LINK},
    .fp = {.base = REGISTER_FP},
};

static inline uint32_t arm_word(const uint8_t code[4])
{
    return code[0] | (uint32_t)code[1] << 8 | (uint32_t)code[2] << 16 | (uint32_t)code[3] << 24;
}

/* Both masks take in the forms that authenticate the pointer. */
static inline enum call_kind arch_call_kind(const uint8_t code[ARCH_LONGEST_CALL])
{
    const uint32_t word = arm_word(code);
    return (word & 0xfefff000) == 0xd63f0000 ? CALL_THROUGH_POINTER
           : word >> 26 == 0x25              ? CALL_DIRECT
                                             : CALL_NONE;
}

static inline bool arch_may_return(const uint8_t *code, unsigned size)
{
    bool may = false;
    for (unsigned i = 0; i + 4 <= size; i += 4)
        may |= (arm_word(code + i) & 0xfffff000) == 0xd65f0000;
    return may;
}
