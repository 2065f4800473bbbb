/* A process's modules in order of address: an array of struct unwind_mapping. */
#pragma once

#include "src/record/recorder/modules.h"

/* An empty one, to g_array_unref(). */
GArray *address_space_new(void);

/*
 * Adds an executable mapping of process `pid`, in place of whatever it overlaps. Anonymous code, or
 * a file that cannot be read, only leaves a hole.
 */
void address_space_add(GArray *space, struct modules *modules, uint32_t pid,
                       const struct proc_mapping *mapped);

/* Replaces all of it with what /proc shows now. */
void address_space_read(GArray *space, struct modules *modules, uint32_t pid);

/* Adds `mapping` in place of whatever it overlaps. One of UNWIND_NO_MODULE only leaves a hole. */
void address_space_put(GArray *space, struct unwind_mapping mapping);

/* Sets *found to the mapping that holds `address`, or returns false. */
bool address_space_find(const GArray *space, uint64_t address, struct unwind_mapping *found);
