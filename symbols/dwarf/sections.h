/*
 * A file's DWARF, ready for libdw. Left to itself, libdw inflates every compressed section whole
 * before it answers anything. Here those that naming never reads are left out, and the two largest
 * of the rest are inflated only as far as they are asked for.
 */
#pragma once

#include <elfutils/libdw.h>

#include "elf/file.h"

enum section_id {
    SECTION_INFO,
    SECTION_LINE,
    SECTION_FIRST_WHOLE, /* From here on, they are inflated whole by sections_open(). */
    SECTION_ABBREV = SECTION_FIRST_WHOLE,
    SECTION_ADDR,
    SECTION_ARANGES,
    SECTION_LINE_STR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_STR,
    SECTION_STR_OFFSETS,
    SECTION_COUNT,
};

struct sections;

/* NULL if the file has no usable DWARF. The file must outlive the result. */
struct sections *sections_open(const struct elf_file *file);

/* Likewise from the plain bytes of each section, which may be none, and must outlive the result. */
struct sections *sections_from_parts(const struct cursor parts[SECTION_COUNT]);

/*
 * The handle belongs to `sections`. Before libdw reads an entry, sections_need_unit() or
 * sections_whole() must have covered it, or it may read zeros.
 */
Dwarf *sections_dwarf(const struct sections *sections);

/* Makes .debug_info readable to the end of the unit that holds `offset`. */
void sections_need_unit(struct sections *sections, uint64_t offset);

/*
 * The contribution (one unit's part of a section) that starts at `offset`, with its length field.
 * The cursor has failed if that is damaged. Its bytes last until sections_close().
 */
struct cursor sections_contribution(struct sections *sections, enum section_id id, uint64_t offset);

/* All of a section that can be inflated; empty if it is missing. */
struct cursor sections_whole(struct sections *sections, enum section_id id);

/* Accepts NULL. */
void sections_close(struct sections *sections);

/* Reads a length field and returns what it spans. *offset_size becomes 4, or 8 in 64-bit DWARF. */
struct cursor sections_take_contribution(struct cursor *cursor, size_t *offset_size);
