/*
 * Which entry point each unnamed function of a stripped OpenMP runtime serves. An entry point that
 * ends in a jump leaves no frame, so the stack cannot tell a barrier from a lock or a schedule.
 */
#pragma once

#include "elf/image.h"
#include "symbols/object/symtab.h"

/* Maps the start of each such function to the name, in `symtab`, of an entry that jumps to it. */
GHashTable *openmp_entries_find(const struct image *image, struct symtab *symtab);
