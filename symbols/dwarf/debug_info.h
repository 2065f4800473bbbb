/* Inlined frames, files and lines from DWARF. A unit is read when an address first falls in it. */
#pragma once

#include <glib.h>

#include "elf/file.h"
#include "symbols/names/frame.h"

struct debug_info;

/*
 * NULL if `file` has no usable DWARF. `debug_paths`, as for symbols_open(), are searched for dwz's
 * shared file, and for the .dwp package of the module at `path`. Names and paths are stored in
 * `strings`. It and `file` must outlive the result.
 */
struct debug_info *debug_info_open(const struct elf_file *file, const char *path,
                                   const char *const *debug_paths, GStringChunk *strings);

/*
 * `frames` is an array of struct symbol_frame, whose last stands for the real function at
 * `address`. Completes that one, and appends those inlined there. Its name, if NULL, stays so only
 * if DWARF has none either. The strings last until debug_info_close().
 */
void debug_info_lookup(struct debug_info *info, uint64_t address, GArray *frames);

/* Accepts NULL. */
void debug_info_close(struct debug_info *info);
