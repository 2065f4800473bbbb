/*
 * Walks the stack of a blocked thread, of which /proc gives the stack pointer and program counter
 * but not the frame pointer. A frame whose rule needs that has to be searched for.
 */
#pragma once

#include "unwind/learn/learn.h"

/* As learner_walk(), for a walk that starts without the frame pointer. */
enum unwind_end walk_without_frame_pointer(struct learner *learner, struct unwind_walk *walk);
