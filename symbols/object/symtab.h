/* The functions that ELF symbol tables list. Names are not demangled, and belong to the files. */
#pragma once

#include "elf/file.h"

struct symtab;

struct symtab *symtab_new(void);

/* Adds the file's full table, or else its dynamic one. The file must outlive the table. */
void symtab_add_file(struct symtab *symtab, const struct elf_file *file);

/* The function whose extent holds `address`, under the best known of its aliases; or NULL. */
const char *symtab_find(struct symtab *symtab, uint64_t address);

/*
 * For hand-written code, whose symbols often have no size: the last such symbol at or before
 * `address`, if no other function starts between; or NULL. Sets *start to its address.
 */
const char *symtab_find_label(struct symtab *symtab, uint64_t address, uint64_t *start);

void symtab_free(struct symtab *symtab);
