/* Has libunwind decode a function's unwind entry, and turns the result into rules. */
#pragma once

#include "elf/image.h"
#include "unwind/walk/table.h"

/* The addresses in [start, end), which share one rule. */
struct decoded_row {
    uint64_t start, end;
    bool outermost; /* If so, there is no rule. */
    struct unwind_rule rule;
    uint16_t known_index; /* Unless 0, what the callback returned for this rule, which is then not
                             given. */
};

/* Returns a number for the row's rule, which later rows with that rule may carry. */
typedef uint16_t decoded_row_callback(const struct decoded_row *row, void *context);

/* The states of libunwind's that have been turned into rules. They are for one callback. */
GHashTable *decode_states_new(void);

/*
 * Calls back, in order, for each row of image->functions[index], cut to [start, end). Rows that
 * cannot be decoded are left out.
 */
void decode_function(GHashTable *states, const struct image *image, size_t index, uint64_t start,
                     uint64_t end, decoded_row_callback *callback, void *context);
