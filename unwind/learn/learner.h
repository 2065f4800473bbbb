/* What the files behind learn.h share. */
#pragma once

#include "unwind/learn/decode.h"
#include "unwind/learn/learn.h"
#include "unwind/learn/page.h"
#include "unwind/learn/rule_cache.h"

struct met_module {
    bool has_key;
    struct rule_cache_key key;
    uint32_t cached_pages; /* How many came from the rule cache. */

    bool has_sought_debug_frame;
    struct elf_file *debug_file;
    struct debug_frame debug_frame; /* Its `file` is NULL if there is none. */
};

/* Addresses in [start, end) that have the rule with that index. */
struct indexed_row {
    uint64_t start, end;
    uint16_t rule;
};

struct learner {
    struct publisher publisher;
    struct unwind_cache cache;
    struct learner_modules source;
    GHashTable *states;
    struct code_reader *reader;
    struct learner_memo memo;
    int64_t created_us;
    GHashTable *modules;      /* struct met_module, by number. */
    struct pair_map mended;   /* Functions that have been held against their instructions. */
    struct pair_map failures; /* By page and attempt: the derivations that gave no rule. */

    GHashTable *queued_modules;
    GArray *queue; /* For each module still to do, the unwind_frame of its next page. */

    struct page page;
    uint32_t row_count; /* Of the function being decoded. */
    GArray *rows;       /* struct indexed_row: what is to be added to published pages. */
};

/* At the first call for a module, publishes what earlier runs have learned of it. */
struct met_module *learner_meet(struct learner *learner, uint32_t module,
                                const struct image *image);

/* Makes learner->page that of `frame`: as published (true), or else by the unwind tables. */
bool learner_open_page(struct learner *learner, unwind_frame frame, const struct image *image);

/* A decoded_row_callback that appends to the rows of the learner that is its `context`. */
uint16_t learner_collect_row(const struct decoded_row *row, void *context);

/*
 * Moves learner->rows into their pages, over other rules only with `replace`. Returns whether there
 * were any.
 */
bool learner_publish_rows(struct learner *learner, uint32_t module, const struct image *image,
                          bool replace);

/* Collects rows for an address that .eh_frame says nothing of, and for those around it. */
void learner_find_other_rows(struct learner *learner, unwind_frame frame, const struct image *image,
                             bool is_caller);
