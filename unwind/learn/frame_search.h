/*
 * Of a sleeping thread the kernel tells only the stack pointer and program counter. A frame that is
 * found through the frame pointer then has to be searched for.
 */
#pragma once

#include "unwind/learn/learn.h"

/* As learner_walk(), for a walk that starts without the frame pointer. */
enum unwind_end walk_without_frame_pointer(struct learner *learner, struct unwind_walk *walk);
