/* Turns a linker's symbol into the names that a programmer knows. */
#pragma once

#include <glib.h>

#include "symbols/names/frame.h"

/*
 * Sets frame->name and frame->full_name, stored in `strings`, from a C, C++, D, Rust or Fortran
 * symbol. Pieces that the compiler split off or cloned get the name of their function.
 */
void demangle_symbol(const char *symbol, GStringChunk *strings, struct symbol_frame *frame);

/* Likewise from a C++ name that is readable already. */
void demangle_readable(const char *name, GStringChunk *strings, struct symbol_frame *frame);

/* Whether `symbol` has the look of a mangled C++, D or Rust name. */
static inline gboolean demangle_is_mangled(const char *symbol)
{
    if (symbol[0] == '_' && symbol[1] == 'D')
        return g_ascii_isdigit(symbol[2]) || g_str_equal(symbol, "_Dmain");
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
