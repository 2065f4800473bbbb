/* Inlined frames, files and lines from DWARF. A unit is read when an address first falls in it. */
#pragma once

#include <glib.h>

#include "elf/file.h"
#include "symbols/names/frame.h"

struct debug_info;

/* NULL if `file` has no usable DWARF. `file` and `strings` must outlive the result. */
struct debug_info *debug_info_open(const struct elf_file *file, const char *const *debug_paths,
                                   GStringChunk *strings);

/*
 * Completes the last of `frames`, which stands for the real function at `address`, and appends
 * those inlined there. Its name, if NULL, stays so only if DWARF has none either.
 */
void debug_info_lookup(struct debug_info *info, uint64_t address, GArray *frames);

void debug_info_close(struct debug_info *info);
