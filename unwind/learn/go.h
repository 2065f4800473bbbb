/* Go code has no .eh_frame, but its runtime's own table gives each frame's size (Go 1.18 on). */
#pragma once

#include "unwind/learn/decode.h"

/* As decode_function(), for a function of Go's. */
void go_decode_function(const struct image *image, size_t index, uint64_t start, uint64_t end,
                        decoded_row_callback *callback, void *context);
