/*
 * Steps out of code that is in no module, such as a JIT's. A stub that soon returns has a rule,
 * which the table keeps under a hash of the code that is yet to run; so it holds in any process,
 * and after the code has been replaced. All other such code has to keep a frame pointer.
 */
#pragma once

#include "unwind/walk/walk.h"

enum {
    STUB_SIZE = 16
};

/* The table's key for the place at which these bytes begin. */
unwind_frame stub_key(const uint8_t code[STUB_SIZE]);

/* Whether the walk's program counter, which is a caller's, can be a return address. */
bool generated_follows_call(struct unwind_walk *walk);

/*
 * False if the frame pointer may be that of a frame further out: below it lies a return address
 * into a module, after a call of the kind `least` or a later one.
 */
bool frame_pointer_seems_own(struct unwind_walk *walk, enum call_kind least);

/* As apply() in step.h. It may want a stub's rule learned. */
int generated_step(struct unwind_walk *walk);
