/* Reads another thread's memory as it is now, without stopping it. */
#pragma once

#include "unwind/learn/learn.h"

bool live_read(uint32_t tid, uint64_t address, void *bytes, size_t size);

typedef enum unwind_end walker(struct learner *learner, struct unwind_walk *walk);

/* Has `continue_walk` take the walk on over the live stack. */
enum unwind_end live_walk(uint32_t tid, walker *continue_walk, struct learner *learner,
                          struct unwind_walk *walk);
