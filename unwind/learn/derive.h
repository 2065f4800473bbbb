/*
 * Derives rules from instructions. From a function's entry, the caller's values are those at the
 * start. From anywhere else they are what a return will give it, so that needs no symbols. A rule
 * is given only where the code's own returns bear it out, or nothing can lead astray.
 */
#pragma once

#include "unwind/learn/code_reader.h"
#include "unwind/learn/decode.h"
#include "unwind/walk/generated.h"

/*
 * Calls back with rows for the code around `address`, in no order, and returns whether one is for
 * `address`. That is an instruction's first byte or, with `is_caller`, the last before a return
 * address.
 */
bool derive_around(struct code_reader *reader, const struct image *image, uint64_t address,
                   bool is_caller, decoded_row_callback *callback, void *context);

/* The same for the function in [start, end), but only if it returns and all its returns agree. */
void derive_function(struct code_reader *reader, const struct image *image, uint64_t start,
                     uint64_t end, decoded_row_callback *callback, void *context);

/* The rule at the first of these bytes, if they lead to a return. */
bool derive_stub(struct code_reader *reader, const uint8_t code[STUB_SIZE],
                 struct unwind_rule *rule);

/*
 * The least by which the frame pointer lies above the stack pointer at `address`, in the function
 * that starts at `start`. alloca() and realignment add to that.
 */
uint64_t derive_frame_depth(struct code_reader *reader, const struct image *image, uint64_t start,
                            uint64_t address);
