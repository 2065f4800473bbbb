/* A process's modules as the kernel tells of them: an array of struct unwind_mapping. */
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

/* The `find_mapping` of a struct unwind_walk whose `context` is an address space. */
bool address_space_find_mapping(struct unwind_walk *walk, uint64_t address,
                                struct unwind_mapping *found);
