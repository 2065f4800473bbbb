/* The writer of an unwind table. Not for signal handlers, and for one thread at a time. */
#pragma once

#include "base/pair_map.h"
#include "unwind/learn/code_reader.h"
#include "unwind/walk/walk.h"

struct learner;

/* How a learner gets at modules. Each function is given `context`. */
struct learner_modules {
    /* The module's image, which must outlive the learner; NULL if there is none. */
    const struct image *(*image_of)(uint32_t module, void *context);
    /* Its separate debug file, which the learner closes; or NULL. The member may be NULL too. */
    struct elf_file *(*open_debug_file)(const struct image *image, void *context);
    void *context;
};

/* Borrows `table`, which must be zero at first, until learner_free(). */
struct learner *learner_new(struct unwind_table *table, struct learner_modules modules);

/* What calls.c and frame_search.c have worked out, kept for the learner's life. */
struct learner_memo {
    struct pair_map callees, fits, frame_depths;
};

/* Both belong to the learner. */
struct learner_memo *learner_memo(struct learner *learner);
struct code_reader *learner_reader(const struct learner *learner);

/* What `image_of` gives for the module. */
const struct image *learner_image(const struct learner *learner, uint32_t module);

/* The index of the rule at `frame`, which is a caller's, learned if need be. */
uint16_t learner_rule(struct learner *learner, unwind_frame frame);

/*
 * Runs unwind_walk() to its end, learning each page that it needs. Sets walk->table and
 * walk->cache. Never returns UNWIND_NOT_LEARNED. If the stack breaks, it mends the rules as below
 * and tries again.
 */
enum unwind_end learner_walk(struct learner *learner, struct unwind_walk *walk);

/*
 * After a walk that broke: holds the unwind entries that may be at fault against their functions'
 * instructions, once for each. True if that has changed a rule.
 */
bool learner_mend(struct learner *learner, const struct unwind_walk *walk);

/*
 * Queues all of a module's code for learner_work_ahead(). That serves stacks too large to copy,
 * which are whole only if the handler has every rule beforehand.
 */
void learner_queue_module(struct learner *learner, uint32_t module);

/* Learns up to `pages` of what is queued. True if there is more. */
bool learner_work_ahead(struct learner *learner, unsigned pages);

/* Keeps for later runs the modules of which much was learned: see rule_cache.h. */
void learner_save(struct learner *learner);

void learner_free(struct learner *learner);
