/*
 * The stack walk. It is signal-safe and calls nothing but its callbacks, so the handler runs
 * it on the live stack, and the launcher on a copy.
 */
#pragma once

#include <stddef.h>

#include "unwind/walk/table.h"

enum {
    UNWIND_MAX_DEPTH = 4096,
    UNWIND_CACHE_SIZE = 4096,
};

struct unwind_registers {
    uint64_t value[REGISTER_COUNT];
    uint64_t known;       /* A bit for each register. */
    uint64_t interrupted; /* Non-zero: the PC is the next instruction, not a return address. */
};

/* Where a module lies in one process. */
struct unwind_mapping {
    uint64_t start, end;
    uint64_t bias; /* A run-time address less the module's own. */
    uint64_t module;
};

/* Recent look-ups, zero at first. Threads may share one. */
struct unwind_cache {
    _Atomic uint64_t entries[UNWIND_CACHE_SIZE];
};

enum code_access {
    CODE_READ,
    CODE_ABSENT,  /* Nothing can be read there. */
    CODE_UNKNOWN, /* The process has ended, or is closed to us. */
};

struct unwind_walk {
    struct unwind_registers registers;

    /* The stack words in [low, high) can be read, each at its address plus `shift`. */
    uint64_t low, high, shift;
    /* Moves that window to hold the word at `address`, or returns false. May be NULL. */
    bool (*reach)(struct unwind_walk *walk, uint64_t address);
    /* Fills in the mapping that holds `address`, or returns false. */
    bool (*find_mapping)(struct unwind_walk *walk, uint64_t address, struct unwind_mapping *found);
    /* Copies the `size` bytes at `address`, which may or may not be in a module. */
    enum code_access (*read_code)(struct unwind_walk *walk, uint64_t address, void *bytes,
                                  size_t size);
    void *context; /* For the callbacks. */

    const struct unwind_table *table;
    struct unwind_cache *cache;

    unwind_frame *frames; /* Innermost first. */
    uint32_t depth, capacity;
    unwind_frame wanted; /* After UNWIND_NOT_LEARNED: the place that has no rule. */
};

enum unwind_end {
    UNWIND_WHOLE,       /* It reached an entry point. */
    UNWIND_TOO_DEEP,    /* `frames` is full. */
    UNWIND_BROKEN,      /* No rule leads further. */
    UNWIND_UNREADABLE,  /* The next frame lies outside the readable stack. */
    UNWIND_NOT_LEARNED, /* `wanted` has no rule. The walk can go on from `registers`. */
};

/* Marks all of registers->value as known, and as those of an interrupted thread. */
static inline void unwind_start(struct unwind_registers *registers)
{
    registers->known = (UINT64_C(1) << REGISTER_COUNT) - 1;
    registers->interrupted = 1;
}

/* Reads a word of the stack, or returns false. */
static inline bool unwind_read(struct unwind_walk *walk, uint64_t address, uint64_t *word)
{
    if (address % sizeof *word != 0)
        return false;
    if ((address < walk->low || address >= walk->high) &&
        (walk->reach == NULL || !walk->reach(walk, address)))
        return false;
    *word = *(const uint64_t *)(address + walk->shift);
    return true;
}

/*
 * Between samples the program pushes all that a walk reads out of the processor's caches, and each
 * step waits for the one before. This fetches in parallel what the `likely` frames would need.
 */
void unwind_prefetch(const struct unwind_walk *walk, const unwind_frame *likely, uint32_t count);

/*
 * Appends frames to walk->frames, from walk->registers outwards, and returns why it stopped. A
 * caller's address is its return address less 1, so that it lies inside the call.
 */
enum unwind_end unwind_walk(struct unwind_walk *walk);

/*
 * After a walk that broke, the frames whose rules may be at fault are the innermost and the last
 * few. Returns the index of the one after frames[index].
 */
static inline uint32_t unwind_next_suspect(const struct unwind_walk *walk, uint32_t index)
{
    enum {
        LAST_SUSPECTS = 3
    };
    return index + 1 + LAST_SUSPECTS < walk->depth ? walk->depth - LAST_SUSPECTS : index + 1;
}

/* Has the next walk take those frames' rules from the table, where they may have been mended. */
void unwind_forget_suspects(const struct unwind_walk *walk);
