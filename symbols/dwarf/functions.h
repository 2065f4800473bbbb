/* What DWARF calls a function, and where it is declared. */
#pragma once

#include <glib.h>

#include "symbols/dwarf/sections.h"
#include "symbols/names/frame.h"

/* Nesting past this, of scopes or of references between entries, is taken for damage. */
enum {
    MAX_DWARF_DEPTH = 1000
};

struct functions;

struct functions *functions_new(struct sections *sections, GStringChunk *strings);

/* The entry that all copies of a function, inlined or not, refer to. */
Dwarf_Die functions_origin(struct functions *functions, Dwarf_Die *copy);

/* Where the function is declared; 0 if unknown. */
uint32_t functions_first_line(struct functions *functions, Dwarf_Die *origin);

/* Sets the frame's name and full_name; false if DWARF has none. `language` is a DW_LANG_ value. */
bool functions_name(struct functions *functions, Dwarf_Die *origin, int language,
                    struct symbol_frame *frame);

bool functions_is_fortran(int language);

void functions_free(struct functions *functions);
