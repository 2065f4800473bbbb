/*
 * What registers and the stack hold at one instruction, in terms of what they held where the
 * analysis began. Each value is a symbol, which stands for some unknown number, plus an offset.
 */
#pragma once

#include "base/pair_map.h"
#include "unwind/arch/instruction.h"

struct value {
    uint32_t symbol;
    int32_t offset;
};

enum {
    SYMBOL_UNKNOWN, /* Equal to nothing, not even itself. */
    SYMBOL_ZERO,
    SYMBOL_FIRST_REGISTER, /* What each register held at the start. */
    MOST_SLOTS = 20,
};

/* The symbols that instructions have made. Starts zeroed. */
struct symbols_made {
    struct pair_map ids;
    GArray *origins;
};

struct stack_slot {
    struct value address, content;
};

struct frame_state {
    struct value registers[REGISTER_PC];
    uint32_t slot_count;
    struct stack_slot slots[MOST_SLOTS]; /* The words that the code has stored on the stack. */
};

/* What a function's caller had, or will have again. */
struct caller_values {
    struct value sp, pc, fp, saved[ARCH_SAVED_COUNT];
};

static inline bool values_equal(struct value a, struct value b)
{
    return a.symbol == b.symbol && a.offset == b.offset;
}

/* Whether the distance between the two is known. */
static inline bool values_related(struct value a, struct value b)
{
    return a.symbol == b.symbol && a.symbol != SYMBOL_UNKNOWN;
}

void symbols_made_clear(struct symbols_made *symbols);

/* At a function's entry, registers that are not its caller's to keep are of no interest. */
struct frame_state state_at_start(bool is_entry);

/* Applies the instruction at `address`. Returns whether that may have changed the state. */
bool state_step(struct symbols_made *symbols, struct frame_state *state,
                const struct instruction *instruction, uint64_t address);

/* Forgets what `other` does not agree with. Returns whether that was anything. */
bool state_meet(struct frame_state *state, const struct frame_state *other);

/* Takes the state for that at a function's first instruction or at its return, which are alike. */
struct caller_values state_caller(struct symbols_made *symbols, const struct frame_state *state);

/* Whether a saved register has just been taken back off the stack, as before a tail call. */
bool state_has_popped(const struct symbols_made *symbols, const struct frame_state *state);

/*
 * Fills in the rule that gets `caller` from this state, or returns false. It goes through the frame
 * pointer wherever that is in use as one, since a callee may have moved the stack pointer.
 */
bool state_rule(const struct symbols_made *symbols, const struct frame_state *state,
                const struct caller_values *caller, struct unwind_rule *rule);

/* The least by which the frame pointer lies above the stack pointer; -1 if that is unknown. */
int64_t state_frame_depth(const struct symbols_made *symbols, const struct frame_state *state);
