/*
 * The table that Go's runtime keeps of its functions (Go 1.18 on), even in a stripped program. Go
 * code has no .eh_frame.
 */
#pragma once

#include "elf/image.h"

/* Its strings and bytes belong to the image's file. */
struct go_function {
    const char *name;    /* "" if it is damaged. */
    bool is_outermost;   /* Nothing calls it. */
    bool switches_stack; /* So its frame has no size that would lead to its caller. */
    /* For go_next_frame_size(). */
    struct cursor frame_sizes;
    uint32_t instruction_size;
    int64_t frame_size; /* Without the return address. */
};

/*
 * For image.c. Appends a struct image_function to `functions` for each Go function, if there are
 * any, and fills in image->go. image->index_base must be set.
 */
void go_list_functions(struct image *image, GArray *functions);

/* Reads image->functions[index], which must be Go's. */
struct go_function go_function(const struct image *image, size_t index);

/*
 * Steps to the function's next stretch of code with one function->frame_size, and returns its
 * length in bytes. The first starts with the function. 0 after the last, or at damage.
 */
uint64_t go_next_frame_size(struct go_function *function);
