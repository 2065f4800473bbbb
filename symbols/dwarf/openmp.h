/* The functions into which compilers move the bodies of OpenMP's regions and tasks. */
#pragma once

#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/lines.h"

/* What naming needs of the unit that holds a body. */
struct openmp_unit {
    struct entries *entries;
    struct functions *functions;
    GStringChunk *strings;
    struct lines *lines; /* Or NULL. */
    int language;
};

/* Whether the function is such a body. `origin` is from entries_origin(). */
bool openmp_is_body(struct entries *entries, Dwarf_Die *origin);

/*
 * Names a body "PARENT::{OpenMP line N}", after the function that it was written in and the line of
 * its directive, which also becomes frame->first_line. `copy` is the entry that has its addresses.
 * Leaves the frame alone if DWARF does not tell both.
 */
void openmp_name_body(const struct openmp_unit *unit, Dwarf_Die *copy, struct symbol_frame *frame);
