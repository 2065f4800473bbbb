/* Reads another thread's memory as it is now, without stopping it. */
#pragma once

#include "unwind/learn/learn.h"

/* Copies `size` bytes from `address` in the thread's process. False unless all could be read. */
bool live_read(uint32_t tid, uint64_t address, void *bytes, size_t size);

/* learner_walk(), or a function like it. */
typedef enum unwind_end walk_function(struct learner *learner, struct unwind_walk *walk);

/*
 * Has `continue_walk` go on from walk->registers, reading the thread's stack a page at a time. It
 * appends to walk->frames and updates walk->depth; the rest of *walk stays as it was.
 */
enum unwind_end live_walk(uint32_t tid, walk_function *continue_walk, struct learner *learner,
                          struct unwind_walk *walk);
