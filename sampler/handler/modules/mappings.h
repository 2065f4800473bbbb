/* The modules loaded in this process. Signal-safe; it never takes the loader's lock. */
#pragma once

#include "sampler/handler/modules/registry.h"

/*
 * Sets *found to the module that holds `address`, entering it if it is new. False if it lies in
 * none. The address should be on the calling thread's stack, so that nobody unloads the module
 * meanwhile.
 */
bool mappings_find(uint64_t address, struct unwind_mapping *found);

/* What has become of the table since some earlier time. */
struct mappings_news {
    uint64_t generation; /* Stands for now. Never 0 once a module is in the table. */
    size_t count;        /* How many mappings tell it. */
    bool is_whole;       /* They are all that there are, and not the changes, in order. */
};

/* Since the generation `known`, or 0. */
struct mappings_news mappings_news(uint64_t known);

/* Copies those mappings to `to`. False if the table has changed meanwhile. */
bool mappings_copy(const struct mappings_news *news, struct unwind_mapping *to);

/*
 * To bring the table up to date: begin (false if someone else is at it), note loaded objects, and
 * end. With `has_noted_all`, that drops the rest. The objects of the first update are taken to stay
 * for good.
 */
bool mappings_begin_update(void);
void mappings_note(const struct loaded_object *object);
void mappings_end_update(bool has_noted_all);

/* In a forked child, where an update by another thread will never end. */
void mappings_abandon_update(void);

/* The frame for `address`, by mappings_find(); 0 if it lies in no module. */
unwind_frame mappings_frame(uint64_t address);
