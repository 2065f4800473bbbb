/* Where functions lie, from the tables that a program needs at run time and so keeps if stripped.
 */
#pragma once

#include "base/ranges.h"
#include "elf/file.h"

/* Adds the range of each entry of .eh_frame. */
void extents_from_eh_frame(const struct elf_file *file, struct ranges *ranges);

/* Adds each function in the table of Go 1.18 or later; the value points to its name in the file. */
void extents_from_go_table(const struct elf_file *file, struct ranges *ranges);
