/*
 * Unwind rules, and those that follow from a processor's calling convention. Each
 * <cpu>/handler/rules.h defines:
 *
 *   ARCH_FRAMELESS_RULE          the rule at a function's first instruction
 *   ARCH_LONGEST_CALL            how many bytes a call instruction has at most
 *   arch_call_kind(code)         what that many bytes, which end at a return address, may end with
 *   arch_may_return(code, size)  whether the bytes may hold a return instruction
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

enum {
    SAVED_KEPT = 0,         /* The register still has the caller's value. */
    SAVED_LOST = INT16_MIN, /* Nothing tells where that is. */
};

/* How to get the caller's registers from the callee's. Those not named here are taken as kept. */
struct unwind_rule {
    struct unwind_value sp, pc, fp;
    int16_t saved_base; /* As unwind_value's `base`. */
    /* For each of ARCH_SAVED_REGISTERS, how many words from that base it lies; or a SAVED_ value.
     */
    int16_t saved[ARCH_SAVED_COUNT];
};

/* By its bytes alone, so an instruction that only ends like a call passes for one. */
enum call_kind {
    CALL_NONE,
    CALL_DIRECT,
    CALL_THROUGH_POINTER,
};

/*
 * The frame pointer points at the caller's, and the return address lies above that. This holds on
 * both processors so far. One with another layout needs its own rule, and its own
 * step_by_frame_pointer() in unwind/walk/generated.c.
 */
static const struct unwind_rule FRAME_POINTER_RULE = {
    .sp = {.base = REGISTER_FP, .offset = 2 * sizeof(uint64_t)},
    .pc = {.base = REGISTER_FP, .offset = sizeof(uint64_t), .loads = true},
    .fp = {.base = REGISTER_FP, .loads = true},
    .saved = {[0 ... ARCH_SAVED_COUNT - 1] = SAVED_LOST},
};

#if defined(__x86_64__)
#include "unwind/arch/x86_64/handler/rules.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/handler/rules.h"
#else
#error "not ported to this processor"
#endif
