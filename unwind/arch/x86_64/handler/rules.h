/* Included by unwind/arch/handler/rules.h, which says what it has to define. */
#pragma once

enum {
    ARCH_SCANNED_WORDS = 32
};

static inline struct unwind_rule arch_frameless_rule(int32_t slot)
{
    const int32_t word = sizeof(uint64_t);
    return (struct unwind_rule){
        .sp = {.base = REGISTER_SP, .offset = (slot + 1) * word},
        .pc = {.base = BASE_CALLER_SP, .offset = -word, .loads = true},
        .fp = {.base = REGISTER_FP},
        .spare = {.base = REGISTER_SPARE},
    };
}
