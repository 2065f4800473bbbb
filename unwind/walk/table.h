/*
 * The rules learned so far, in a form that a signal handler can read. It has one writer (learn.h),
 * and any number of readers, in any process, need no lock. A rule never changes. A page is replaced
 * as a whole, and all are dropped when there is no room for another.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "unwind/arch/handler/rules.h"

/*
 * A place in the code of a run: a module's number in the top bits, its ELF virtual address below.
 */
typedef uint64_t unwind_frame;

enum {
    UNWIND_ADDRESS_BITS = 48,
    UNWIND_NO_MODULE = 0,        /* The address is a run-time one, outside any ELF file. */
    UNWIND_STUB_MODULE = 0xffff, /* The address is a hash of generated code: see generated.h. */
};

static inline unwind_frame unwind_frame_at(uint32_t module, uint64_t address)
{
    return (uint64_t)module << UNWIND_ADDRESS_BITS |
           (address & ((UINT64_C(1) << UNWIND_ADDRESS_BITS) - 1));
}

static inline uint32_t unwind_frame_module(unwind_frame frame)
{
    return (uint32_t)(frame >> UNWIND_ADDRESS_BITS);
}

static inline uint64_t unwind_frame_address(unwind_frame frame)
{
    return unwind_frame_at(0, frame);
}

/* Indexes into `rules` that stand for no rule. */
enum {
    RULE_NOT_LEARNED,
    RULE_NONE,      /* None could be found or derived. */
    RULE_OUTERMOST, /* An entry point. */
    RULE_FIRST,
};

enum {
    TABLE_PAGE_BITS = 10, /* Code is learned 1 KiB at a time. */
    TABLE_PAGE_SLOTS = 1 << 18,
    TABLE_ROWS = 1 << 22,
    TABLE_RULES = 1 << 16,
    TABLE_PROBES = 32,
};

struct unwind_table {
    /* Open addressing: table_page_key() * TABLE_ROWS + the index of the page's first row. */
    _Atomic uint64_t pages[TABLE_PAGE_SLOTS];
    /* For each page a count, then that many of (offset in the page << 16 | rule), in order. */
    uint32_t rows[TABLE_ROWS];
    struct unwind_rule rules[TABLE_RULES];
};

/* Rules exist only for the first 4 GiB of a module. */
static inline bool table_can_hold(unwind_frame frame)
{
    return unwind_frame_module(frame) != UNWIND_NO_MODULE &&
           unwind_frame_address(frame) <= UINT32_MAX;
}

/* Identifies the page of code that holds `frame`, among those of all modules. */
static inline uint64_t table_page_key(unwind_frame frame)
{
    return (uint64_t)unwind_frame_module(frame) << (32 - TABLE_PAGE_BITS) |
           (uint32_t)frame >> TABLE_PAGE_BITS;
}

/* A module's pages get neighbouring slots, so that a reader faults few of the table's pages in. */
static inline uint32_t table_page_slot(unwind_frame frame, uint32_t probe)
{
    return ((unwind_frame_module(frame) + probe * 977) * 40503 +
            ((uint32_t)frame >> TABLE_PAGE_BITS)) %
           TABLE_PAGE_SLOTS;
}

/* The index of the rule at `frame`. Signal-safe, and in bounds whatever the table holds. */
uint16_t table_find_rule(const struct unwind_table *table, unwind_frame frame);
