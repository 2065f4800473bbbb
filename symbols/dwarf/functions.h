/* What DWARF calls a function, and where it is declared. */
#pragma once

#include <glib.h>

#include "symbols/dwarf/entries.h"
#include "symbols/names/frame.h"

struct functions;

/* A cache of names, which are stored in `strings`. Borrows both until functions_free(). */
struct functions *functions_new(struct entries *entries, GStringChunk *strings);

/* The line on which the function is declared; 0 if unknown. `origin` is from entries_origin(). */
uint32_t functions_first_line(struct functions *functions, Dwarf_Die *origin);

/*
 * Sets the frame's name and full_name; if DWARF has none, leaves them and returns false. `language`
 * is the unit's DW_LANG_ value.
 */
bool functions_name(struct functions *functions, Dwarf_Die *origin, int language,
                    struct symbol_frame *frame);

/* Whether it is the code of a C++ lambda. */
bool functions_is_lambda(struct functions *functions, Dwarf_Die *origin);

bool functions_is_fortran(int language);

void functions_free(struct functions *functions);
