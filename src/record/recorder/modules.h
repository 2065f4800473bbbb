/* The programs and libraries of a run: from the numbers in samples to files and the recording. */
#pragma once

#include "base/proc.h"
#include "elf/image.h"
#include "format/writer.h"
#include "sampler/handler/protocol.h"
#include "src/record/recorder/target_process.h"

struct modules;

/* Borrows `shared`, where the targets describe their modules, and `writer` until modules_free(). */
struct modules *modules_new(const struct shared_state *shared, struct writer *writer);

/*
 * For mappings that come from the kernel, not the sampler: gives the file of an executable mapping
 * a number, and fills in *mapping. False for anonymous code, or a file that cannot be read.
 */
bool modules_identify(struct modules *modules, uint32_t pid, const struct proc_mapping *mapped,
                      struct unwind_mapping *mapping);

/*
 * For a frame in no module: its place in the file that process `pid` has mapped there past the
 * loader, as Node does with a second copy of its own code. Any other frame comes back as it is.
 * Here and below, `pid` is as for target_process_new().
 */
unwind_frame modules_find_in_file(struct modules *modules, uint32_t pid, unwind_frame frame);

/* Tells that a new process or program has `pid`, in whichever namespace, since `start_ns` (or 0).
 */
void modules_begin_program(struct modules *modules, uint32_t pid, uint64_t start_ns);

/*
 * The module's id in the recording, to which it is added at first use. Anonymous code, and a number
 * that was never described, get the id of the anonymous module of process `pid`.
 */
uint32_t modules_recording_id(struct modules *modules, uint32_t number, uint32_t pid);

/*
 * A learner_image_callback, with a struct modules as its context. The image lasts until
 * modules_free(). NULL if the file that ran cannot be read.
 */
const struct image *modules_image(uint32_t number, void *modules);

/* Whether the module is our own preloaded library. */
bool modules_is_sampler(struct modules *modules, uint32_t number);

void modules_free(struct modules *modules);
