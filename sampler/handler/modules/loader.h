/* What the dynamic loader has loaded, read without its lock. Signal-safe. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* A loaded ELF object, as the dynamic loader describes it. */
struct loaded_object {
    const char *name;
    uint64_t bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

/*
 * Whether loader_object_at() finds every object, as it does from glibc 2.35. If not, it finds only
 * those that were loaded since loader_mark_noted(), or by dlmopen().
 */
bool loader_finds_all(void);

/*
 * Fills in *object with the loader's own data for the object that holds `address`; false if none
 * does. Nobody may unload it while that is in use.
 */
bool loader_object_at(uint64_t address, struct loaded_object *object);

/*
 * Fills in *object, with an empty name, from the headers at `start`. False if there are none, as
 * after an unload.
 */
bool loader_read_headers(uint64_t start, uint64_t bias, struct loaded_object *object);

/* Says that all that is loaded now has been noted elsewhere. Call it under the loader's lock. */
void loader_mark_noted(void);

/* Gives the address of the loader's _rtld_global, or NULL. Only needed unless loader_finds_all().
 */
void loader_set_state(const void *rtld_global);
