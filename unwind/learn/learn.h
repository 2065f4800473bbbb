/* The writer of an unwind table. Not for signal handlers, and for one thread at a time. */
#pragma once

#include "elf/image.h"
#include "unwind/walk/walk.h"

struct learner;

/* Returns the module's image, which must outlive the learner; NULL if there is none. */
typedef const struct image *learner_image_callback(uint32_t module, void *context);

/* Borrows `table`, which must be zero at first, until learner_free(). `image_of` gets `context`. */
struct learner *learner_new(struct unwind_table *table, learner_image_callback *image_of,
                            void *context);

/* What `image_of` gives for the module. */
const struct image *learner_image(const struct learner *learner, uint32_t module);

/* The index of the rule at `frame`, learned if need be. RULE_NONE if the table is full. */
uint16_t learner_rule(struct learner *learner, unwind_frame frame);

/*
 * Runs unwind_walk() to its end, learning each page that it needs. Sets walk->table and
 * walk->cache. Never returns UNWIND_NOT_LEARNED: with the table full, the stack is broken.
 */
enum unwind_end learner_walk(struct learner *learner, struct unwind_walk *walk);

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
