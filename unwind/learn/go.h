/* Go code has no .eh_frame, but its runtime's own table gives each frame's size (Go 1.18 on). */
#pragma once

#include <glib.h>

#include "unwind/learn/decode.h"

/* Appends a struct image_function for each Go function, and sets image->go_start and go_end. */
void go_list_functions(struct image *image, GArray *functions);

/* As decode_function(), for one of those. */
void go_decode_function(struct image *image, size_t index, uint64_t start, uint64_t end,
                        decoded_row_callback *callback, void *context);
