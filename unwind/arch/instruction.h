/*
 * An instruction, as far as it matters to unwinding: where control goes, and what becomes of
 * registers that may hold a stack address or a caller's value. Each <cpu>/instruction.c implements
 * it. Registers have DWARF's numbers.
 */
#pragma once

#include "elf/disassembler.h"
#include "unwind/arch/handler/rules.h"

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* Goes on too, and may be there only to align what follows. */
    FLOW_BRANCH,  /* To the target, or on. */
    FLOW_JUMP,
    FLOW_JUMP_THROUGH_POINTER, /* A switch, or a tail call. */
    FLOW_CALL,                 /* Its effects are as seen after the return. */
    FLOW_RETURN,
    FLOW_LEAVE, /* A jump that can only be a tail call, as a PLT stub makes. */
    FLOW_STOP,  /* A trap. */
};

enum effect_kind {
    EFFECT_ADD,          /* to = from + offset */
    EFFECT_ADD_REGISTER, /* to = from + the register numbered `offset` */
    EFFECT_SUB_REGISTER, /* to = from - the same */
    EFFECT_ALIGN,        /* to = from, rounded down */
    EFFECT_LOAD,         /* to = the word at from + offset */
    EFFECT_STORE,        /* the word at from + offset = to */
};

enum {
    REGISTER_ZERO = REGISTER_PC,     /* As `from`, the number 0. */
    REGISTER_OTHER = REGISTER_COUNT, /* Any that is not followed. */
    MOST_EFFECTS = 3,
};

struct effect {
    uint8_t kind, to, from;
    int32_t offset;
};

struct instruction {
    uint64_t target;  /* Of a direct branch, jump or call; else 0. */
    uint64_t changed; /* A bit for each register that gets an unknown value, after the effects. */
    uint8_t size;
    uint8_t flow;
    uint8_t effect_count;
    struct effect effects[MOST_EFFECTS]; /* In order. */
};

static inline void instruction_add(struct instruction *instruction, enum effect_kind kind,
                                   unsigned to, unsigned from, int64_t offset)
{
    const bool fits = offset == (int32_t)offset;
    instruction->effects[instruction->effect_count++] = (struct effect){
        (uint8_t)kind, (uint8_t)to, (uint8_t)(fits ? from : REGISTER_OTHER), (int32_t)offset};
}

/* As disassembler_open(), for the processor that we run on. */
bool arch_open_disassembler(struct disassembler *disassembler);

/* Decodes the first instruction of `code`, which lies at `address`. False if there is none. */
bool arch_decode(struct disassembler *disassembler, struct cursor code, uint64_t address,
                 struct instruction *instruction);
