/* A .dwp file, which packs the .dwo files of split DWARF. libdw reads none before 0.191. */
#pragma once

#include "symbols/dwarf/sections.h"

/*
 * The unit of `package` that has the id of `skeleton`, as DWARF with that one unit; or NULL.
 * `sections` are the skeleton's, and like `package` must outlive the result. libdw does not know
 * the skeleton's address, so the caller adds it to a range list that has no base of its own.
 */
struct sections *package_open_unit(const struct elf_file *package, struct sections *sections,
                                   Dwarf_Die *skeleton);
