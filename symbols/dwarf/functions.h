/* What DWARF calls a function, and where it is declared. */
#pragma once

#include <glib.h>

#include "symbols/dwarf/sections.h"
#include "symbols/names/frame.h"

/* Scopes nested deeper than this are taken for damage. */
enum {
    MAX_DWARF_DEPTH = 1000
};

struct functions;

/* A cache of names, which are stored in `strings`. Borrows both until functions_free(). */
struct functions *functions_new(struct sections *sections, GStringChunk *strings);

/* The entry that all copies of a function, inlined or not, refer to. */
Dwarf_Die functions_origin(struct functions *functions, Dwarf_Die *copy);

/* The line on which the function is declared; 0 if unknown. `origin` is from functions_origin(). */
uint32_t functions_first_line(struct functions *functions, Dwarf_Die *origin);

/*
 * Sets the frame's name and full_name; if DWARF has none, leaves them and returns false. `language`
 * is the unit's DW_LANG_ value.
 */
bool functions_name(struct functions *functions, Dwarf_Die *origin, int language,
                    struct symbol_frame *frame);

bool functions_is_fortran(int language);

void functions_free(struct functions *functions);
