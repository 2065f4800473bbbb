/* Gives each program and library one number for the whole run. Signal-safe and lock-free. */
#pragma once

#include <link.h>

#include "sampler/handler/protocol.h"

/* A loaded ELF object, as the dynamic loader describes it. */
struct loaded_object {
    const char *name;
    uint64_t bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

/*
 * Fills in *object with the loader's own data for the object that holds `address`; false if none
 * does. Nobody may unload it while that is in use.
 */
bool registry_object_at(uint64_t address, struct loaded_object *object);

/* Whether the object has Go's runtime in it. */
bool registry_is_go(const struct loaded_object *object);

/* Differs between any two objects that may be loaded at one address. Makes no system call. */
uint64_t registry_fingerprint(const struct loaded_object *object);

/* Returns where the object lies, with its number: UNWIND_NO_MODULE if the registry is full. */
struct unwind_mapping registry_enter(const struct loaded_object *object);
