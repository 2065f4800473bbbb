/*
 * Rewrites an unwind entry as one of .eh_frame that any libunwind takes. That reads .debug_frame
 * only in its own process; before 1.7 it refuses aarch64's note that a return address is signed,
 * which the walk does not need; and it knows neither SVE's registers nor their size.
 */
#pragma once

#include "elf/eh_frame.h"

/* Appends a common entry and then the entry itself, whose offset it returns. 0 if it is damaged. */
size_t plain_entry_write(const struct cfi_entry *entry, struct buffer *out);
