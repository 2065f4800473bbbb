/* Included by unwind/arch/handler/rules.h, which says what it has to define. */
#pragma once

/* A call leaves its return address in a register, so the stack is no place to look for it. */
enum {
    ARCH_SCANNED_WORDS = 0
};

static inline struct unwind_rule arch_frameless_rule(int32_t slot)
{
    (void)slot;
    return (struct unwind_rule){
        .sp = {.base = REGISTER_SP},
        .pc = {.base = REGISTER_LINK},
        .fp = {.base = REGISTER_FP},
        .spare = {.base = REGISTER_SPARE},
    };
}
