/*
 * Unwind rules, and those that follow from a processor's calling convention. Each
 * <cpu>/handler/rules.h defines:
 *
 *   arch_frameless_rule(slot)   the rule of a function without a frame, whose return address is
 *                               where the call left it, but for `slot` words pushed since
 *   ARCH_SCANNED_WORDS          how many such slots are worth trying in code without a rule
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "unwind/arch/handler/registers.h"

enum {
    BASE_CALLER_SP = REGISTER_COUNT, /* The result of the same rule's `sp`. */
    BASE_UNKNOWN,
};

/* base + offset; or, if `loads`, the word at that address plus addend. */
struct unwind_value {
    int32_t offset;
    int16_t addend;
    uint8_t base; /* A register of the callee, or a BASE_ value. */
    bool loads;
};

/* How to get the caller's registers from the callee's. */
struct unwind_rule {
    struct unwind_value sp, pc, fp, spare;
};

/*
 * The frame pointer points at the caller's, and the return address lies above that. This holds on
 * both processors so far. One with another layout needs its own rule, and its own
 * guess_frame_pointer() in unwind/walk/walk.c.
 */
static const struct unwind_rule FRAME_POINTER_RULE = {
    .sp = {.base = REGISTER_FP, .offset = 2 * sizeof(uint64_t)},
    .pc = {.base = REGISTER_FP, .offset = sizeof(uint64_t), .loads = true},
    .fp = {.base = REGISTER_FP, .loads = true},
    .spare = {.base = REGISTER_SPARE},
};

#if defined(__x86_64__)
#include "unwind/arch/x86_64/handler/rules.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/handler/rules.h"
#else
#error "not ported to this processor"
#endif
