/* The index of .eh_frame, which a program needs to throw exceptions and so keeps if stripped. */
#pragma once

#include "elf/image.h"

/*
 * For image.c. Appends a struct image_function to `functions` for each unwind entry, and sets
 * image->index_base. True if they are known to be in order.
 */
bool eh_frame_list_functions(struct image *image, GArray *functions);

/* The size of the code that the entry of image->functions[index] covers; 0 if it is damaged. */
uint64_t eh_frame_function_size(const struct image *image, size_t index);
