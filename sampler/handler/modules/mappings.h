/* The modules loaded in this process. Signal-safe; it never takes the loader's lock. */
#pragma once

#include "sampler/handler/modules/registry.h"

/*
 * Sets *found to the module that holds `address`, entering it if it is new. False if it lies in
 * none. The address should be on the calling thread's stack, so that nobody unloads the module
 * meanwhile.
 */
bool mappings_find(uint64_t address, struct unwind_mapping *found);

/* Changes whenever the table does. Never 0 once a module is in it. */
uint64_t mappings_generation(void);

/*
 * Copies up to `capacity` mappings to `to`, and returns how many there are. Unused ones end at 0.
 */
size_t mappings_copy(struct unwind_mapping *to, size_t capacity);

/*
 * To bring the table up to date: begin (false if someone else is at it), note each loaded object,
 * and end, which drops the rest. The objects of the first update are taken to stay for good.
 */
bool mappings_begin_update(void);
void mappings_note(const struct loaded_object *object);
void mappings_end_update(void);

/* In a forked child, where an update by another thread will never end. */
void mappings_abandon_update(void);

/* The frame for `address`, by mappings_find(); 0 if it lies in no module. */
unwind_frame mappings_frame(uint64_t address);
