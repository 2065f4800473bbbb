#include "symbols/dwarf/package.h"

#include <dwarf.h>

/* The columns of the index that naming needs. Version 2 uses the last number for macros. */
static const struct column {
    uint32_t number, least_version;
    enum section_id id;
    const char *section;
} COLUMNS[] = {
    {1, 2, SECTION_INFO, ".debug_info.dwo"},
    {3, 2, SECTION_ABBREV, ".debug_abbrev.dwo"},
    {6, 2, SECTION_STR_OFFSETS, ".debug_str_offsets.dwo"},
    {8, 5, SECTION_RNGLISTS, ".debug_rnglists.dwo"},
};

/* Empty if it is missing or compressed. */
static struct cursor bytes_of(const struct elf_file *package, const char *name)
{
    struct elf_section section;
    return elf_file_find_section(package, name, &section) &&
                   !(section.header.sh_flags & SHF_COMPRESSED)
               ? elf_section_bytes(&section)
               : (struct cursor){0};
}

/* Reads the index's hash table. Rows count from 1; 0 if the unit has none. */
static uint64_t take_row(struct cursor *index, uint64_t slot_count, uint64_t unit_id)
{
    struct cursor ids = cursor_take(index, 8 * slot_count),
                  rows = cursor_take(index, 4 * slot_count);
    while (cursor_left(&ids)) {
        const uint64_t row = cursor_get_fixed(&rows, 4);
        if (cursor_get_fixed(&ids, 8) == unit_id && row != 0)
            return row;
    }
    return 0;
}

/* Sets the parts that the unit contributes to the package's sections. False if it is not there. */
static bool find_parts(const struct elf_file *package, uint64_t unit_id,
                       struct cursor parts[SECTION_COUNT])
{
    struct cursor index = bytes_of(package, ".debug_cu_index");
    const uint64_t version = cursor_get_fixed(&index, 4);
    const uint64_t row_size = 4 * cursor_get_fixed(&index, 4);
    const uint64_t row_count = cursor_get_fixed(&index, 4);
    const uint64_t slot_count = cursor_get_fixed(&index, 4);
    const uint64_t row = take_row(&index, slot_count, unit_id);
    struct cursor numbers = cursor_take(&index, row_size);
    if (row == 0 || row > row_count)
        return false;
    struct cursor offsets = cursor_from(index, (row - 1) * row_size);
    struct cursor sizes = cursor_from(offsets, row_count * row_size);
    while (cursor_left(&numbers)) {
        const uint64_t number = cursor_get_fixed(&numbers, 4);
        const uint64_t offset = cursor_get_fixed(&offsets, 4), size = cursor_get_fixed(&sizes, 4);
        for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS);
             column++)
            if (column->number == number && version >= column->least_version) {
                struct cursor rest = cursor_from(bytes_of(package, column->section), offset);
                parts[column->id] = cursor_take(&rest, size);
            }
    }
    return true;
}

/* The section from where the skeleton's attribute points, since libdw will count from 0. */
static struct cursor from_base(struct sections *sections, enum section_id id, Dwarf_Die *skeleton,
                               unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word base = 0;
    dwarf_formudata(dwarf_attr(skeleton, attribute, &value), &base);
    return cursor_from(sections_whole(sections, id), base);
}

struct sections *package_open_unit(const struct elf_file *package, struct sections *sections,
                                   Dwarf_Die *skeleton)
{
    struct cursor parts[SECTION_COUNT] = {0};
    uint64_t unit_id;
    if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &unit_id, NULL, NULL) != 0 ||
        !find_parts(package, unit_id, parts))
        return NULL;
    parts[SECTION_STR] = bytes_of(package, ".debug_str.dwo");
    parts[SECTION_ADDR] =
        from_base(sections, SECTION_ADDR, skeleton,
                  dwarf_hasattr(skeleton, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base);
    parts[SECTION_RANGES] = from_base(sections, SECTION_RANGES, skeleton, DW_AT_GNU_ranges_base);
    return sections_from_parts(parts);
}
