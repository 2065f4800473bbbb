/* Included by unwind/arch/handler/rules.h, which says what it has to define. */
#pragma once

enum {
    ARCH_LONGEST_CALL = 7
};

static const struct unwind_rule ARCH_FRAMELESS_RULE = {
    .sp = {.base = REGISTER_SP, .offset = sizeof(uint64_t)},
    .pc = {.base = BASE_CALLER_SP, .offset = -(int32_t)sizeof(uint64_t), .loads = true},
    .fp = {.base = REGISTER_FP},
};

/* The length of an instruction of one opcode byte, with this ModRM byte and the next. */
static inline int x86_length_with(uint8_t modrm, uint8_t sib)
{
    const int mode = modrm >> 6, has_sib = mode != 3 && (modrm & 7) == 4;
    const bool is_absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static inline enum call_kind arch_call_kind(const uint8_t code[ARCH_LONGEST_CALL])
{
    for (int length = 2; length <= ARCH_LONGEST_CALL; length++) {
        const uint8_t *start = code + ARCH_LONGEST_CALL - length;
        if (start[0] == 0xff && (start[1] & 0x38) == 0x10 &&
            x86_length_with(start[1], length > 2 ? start[2] : 0) == length)
            return CALL_THROUGH_POINTER;
    }
    return code[ARCH_LONGEST_CALL - 5] == 0xe8 ? CALL_DIRECT : CALL_NONE;
}

static inline bool arch_may_return(const uint8_t *code, unsigned size)
{
    bool may = false;
    for (unsigned i = 0; i < size; i++)
        may |= code[i] == 0xc3;
    return may;
}
