/* A process's modules as the kernel tells of them: an array of struct unwind_mapping. */
#pragma once

#include "src/record/recorder/modules.h"

GArray *space_new(void);

/* Takes in an executable mapping, in place of whatever it covers. */
void space_add(GArray *space, struct modules *modules, uint32_t pid,
               const struct proc_mapping *mapped);

/* Replaces all of it with what /proc shows now. */
void space_read(GArray *space, struct modules *modules, uint32_t pid);

/* For struct unwind_walk, whose context is the space. */
bool space_find_mapping(struct unwind_walk *walk, uint64_t address, struct unwind_mapping *found);
