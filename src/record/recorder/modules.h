/* The programs and libraries of a run: from the numbers in samples to files and the recording. */
#pragma once

#include "base/proc.h"
#include "elf/image.h"
#include "format/writer.h"
#include "sampler/handler/protocol.h"

struct modules;

struct modules *modules_new(const struct shared_state *shared, struct writer *writer);

/*
 * For a process without the sampler: numbers the file of an executable mapping, and works out its
 * bias. False for anonymous code, or a file that cannot be read.
 */
bool modules_identify(struct modules *modules, uint32_t pid, const struct proc_mapping *mapped,
                      struct unwind_mapping *mapping);

/* The module's id in the recording. Anonymous code, and a number never described, go by `pid`. */
uint32_t modules_recording_id(struct modules *modules, uint32_t number, uint32_t pid);

/* NULL if the file that ran cannot be read. `modules` is a struct modules. */
const struct image *modules_image(uint32_t number, void *modules);

bool modules_is_sampler(struct modules *modules, uint32_t number);

void modules_free(struct modules *modules);
