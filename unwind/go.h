/* Go code has no .eh_frame, but its runtime's own table gives each frame's size (Go 1.18 on). */
#pragma once

#include "unwind/decode.h"

/* As decode_function(), for whatever Go code lies in [start, end). */
void go_decode(struct image *image, uint64_t start, uint64_t end, decoded_row_callback *callback,
               void *context);
