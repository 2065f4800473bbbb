/* Has libunwind decode a function's unwind entry, and turns the result into rules. */
#pragma once

#include "elf/image.h"
#include "unwind/walk/table.h"

/* The addresses in [start, end), which share one rule. */
struct decoded_row {
    uint64_t start, end;
    bool outermost; /* If so, there is no rule. */
    struct unwind_rule rule;
};

typedef void decoded_row_callback(const struct decoded_row *row, void *context);

/*
 * Calls back, in order, for each row of image->functions[index], cut to [start, end). Rows that
 * cannot be decoded are left out.
 */
void decode_function(const struct image *image, size_t index, uint64_t start, uint64_t end,
                     decoded_row_callback *callback, void *context);
