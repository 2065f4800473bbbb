/* Where functions begin and end, by a file's symbol tables. */
#pragma once

#include "base/ranges.h"
#include "elf/image.h"

/* A range's value. */
enum function_symbol_kind {
    SYMBOL_IS_ENTRY,     /* A call leads to its start. */
    SYMBOL_IS_MOVED_PART /* The compiler has moved it out of a function, whose frame it uses. */
};

/* Sorted. Free them with ranges_clear(). */
struct ranges function_symbols_read(const struct image *image);
