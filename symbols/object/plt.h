/* The stubs through which a module calls other modules. */
#pragma once

#include "symbols/object/symtab.h"

/*
 * If `address` lies in a stub, returns the symbol that the stub jumps to; else NULL. `symtab` names
 * the module's own indirect functions. The string belongs to `file`, or to one of `symtab`'s.
 */
const char *plt_target(const struct elf_file *file, struct symtab *symtab, uint64_t address);
