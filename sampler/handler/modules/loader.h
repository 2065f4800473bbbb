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
 * those that were loaded since loader_note_new(), or by dlmopen().
 */
bool loader_finds_all(void);

/*
 * Fills in *object with the loader's own data for the object that holds `address`; false if none
 * does. Nobody may unload it while that is in use. With `searches_noted` it finds every object, but
 * may be slow.
 */
bool loader_object_at(uint64_t address, bool searches_noted, struct loaded_object *object);

/*
 * Fills in *object, with an empty name, from the headers at `start`. False if there are none, as
 * after an unload.
 */
bool loader_read_headers(uint64_t start, uint64_t bias, struct loaded_object *object);

/*
 * Calls `note`, unless that is NULL, for each object that has been loaded since the last call, and
 * takes all as noted from then on. False if it could not tell them all. Call it under the loader's
 * lock, and give `note` only if nothing has been unloaded since.
 */
bool loader_note_new(void (*note)(const struct loaded_object *object));

/* Takes none as noted. */
void loader_forget_noted(void);

/* Gives the address of the loader's _rtld_global, or NULL. Only needed unless loader_finds_all().
 */
void loader_set_state(const void *rtld_global);
