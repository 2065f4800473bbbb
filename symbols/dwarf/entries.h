/* Finds the way between DWARF's entries: to origins, declarations, parents and children. */
#pragma once

#include <glib.h>

#include "symbols/dwarf/sections.h"

/* Scopes nested deeper than this are taken for damage. */
enum {
    MAX_DWARF_DEPTH = 1000
};

struct entries;

/* Borrows `sections` until entries_free(). */
struct entries *entries_new(struct sections *sections);
void entries_free(struct entries *entries);

/* The entry that all copies of a function, inlined or not, refer to. */
Dwarf_Die entries_origin(struct entries *entries, Dwarf_Die *copy);

struct declaration {
    Dwarf_Die die;    /* The last in the chain: the one that sits inside its class or namespace. */
    const char *name; /* Or NULL. */
    const char *symbol; /* Or NULL. */
};

/* Follows the origins and specifications from `start`. */
struct declaration entries_declaration(struct entries *entries, Dwarf_Die *start);

/* The attribute DW_AT_decl_line or DW_AT_decl_file; 0 if unknown. `origin` is from
 * entries_origin(). */
uint32_t entries_declared(struct entries *entries, Dwarf_Die *origin, unsigned name);

/* An array of Dwarf_Die, which belongs to `entries`. */
const GArray *entries_children(struct entries *entries, Dwarf_Die *parent);

/* Sets *parent, which must not be *die. False if only the unit holds `die`. */
bool entries_parent(struct entries *entries, Dwarf_Die *die, Dwarf_Die *parent);

/* Replaces *die with the innermost function that holds it. False, with *die spoilt, if none does.
 */
bool entries_enclosing_function(struct entries *entries, Dwarf_Die *die);
