/* One section of DWARF, which is inflated only as far as it is read. libelf may lack zstd. */
#pragma once

#include <zlib.h>
#include <zstd.h>

#include "elf/file.h"

struct debug_section {
    struct cursor stored; /* In the file. What is yet to be inflated, if compressed. */
    uint64_t compression; /* 0 for none. */
    uint8_t *bytes;       /* If it is compressed, the caller points this at `size` bytes of room. */
    size_t size;          /* 0 if it is missing. */
    size_t ready;         /* How many of `bytes` hold their contents. */
    z_stream *zlib;
    ZSTD_DStream *zstd;
};

/* Fills in the zeroed *section from .debug_NAME or .zdebug_NAME. It borrows `file`. */
void debug_section_locate(const struct elf_file *file, const char *name,
                          struct debug_section *section);

/* Returns the section up to `end` at least, or as much as there is. */
struct cursor debug_section_read(struct debug_section *section, uint64_t end);

/* Leaves `bytes` to the caller. */
void debug_section_clear(struct debug_section *section);
