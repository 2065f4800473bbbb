/* Has libunwind decode a function's unwind entry, and turns the result into rules. */
#pragma once

#include "elf/eh_frame.h"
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
 * Calls back for each row of image->functions[index], cut to [start, end). Rows that cannot be
 * decoded are left out, and others may then come twice.
 */
void decode_function(GHashTable *states, const struct image *image, size_t index, uint64_t start,
                     uint64_t end, decoded_row_callback *callback, void *context);

/* The same for an entry that need not be in the image. */
void decode_entry(GHashTable *states, const struct cfi_entry *entry, uint64_t start, uint64_t end,
                  decoded_row_callback *callback, void *context);

/* Stores in `rule` where the caller's value of ARCH_SAVED_REGISTERS[index] is, if it has room to.
 */
void rule_set_saved(struct unwind_rule *rule, size_t index, struct unwind_value value);
