#include "elf/extents.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static uint64_t read_encoded(struct cursor *cursor, uint64_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
        return cursor_get(cursor);
    case DW_EH_PE_sleb128:
        return cursor_get_signed(cursor);
    case DW_EH_PE_udata2:
        return cursor_get_fixed(cursor, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_get_fixed(cursor, 2);
    case DW_EH_PE_udata4:
        return cursor_get_fixed(cursor, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_get_fixed(cursor, 4);
    default:
        return cursor_get_fixed(cursor, 8);
    }
}

static uint64_t address_encoding(const Dwarf_CIE *cie)
{
    struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
    for (const char *letter = cie->augmentation; *letter && data.at; letter++) {
        if (*letter == 'R')
            return cursor_get_fixed(&data, 1);
        if (*letter == 'L')
            cursor_get_fixed(&data, 1);
        else if (*letter == 'P')
            read_encoded(&data, cursor_get_fixed(&data, 1));
    }
    return DW_EH_PE_absptr;
}

void extents_from_eh_frame(const struct elf_file *file, struct ranges *ranges)
{
    struct elf_section section;
    if (!elf_file_find_section(file, ".eh_frame", &section))
        return;
    Elf_Data *data = elf_rawdata(section.handle, NULL);
    const unsigned char *ident = (const unsigned char *)elf_getident(file->elf, NULL);
    if (!data || !data->d_buf || !ident)
        return;
    Dwarf_CFI_Entry entry, cie;
    Dwarf_Off next, after_cie, cie_offset = (Dwarf_Off)-1;
    uint64_t encoding = DW_EH_PE_absptr;
    for (Dwarf_Off at = 0; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (entry.fde.CIE_pointer != cie_offset) {
            cie_offset = entry.fde.CIE_pointer;
            if (cie_offset >= data->d_size ||
                dwarf_next_cfi(ident, data, true, cie_offset, &after_cie, &cie) != 0 ||
                !dwarf_cfi_cie_p(&cie))
                return;
            encoding = address_encoding(&cie.cie);
        }
        struct cursor fde = {entry.fde.start, entry.fde.end, false};
        uint64_t start = read_encoded(&fde, encoding);
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += section.header.sh_addr + (uint64_t)(entry.fde.start - (uint8_t *)data->d_buf);
        ranges_add(ranges, start, start + read_encoded(&fde, encoding), 0);
    }
}

#define GO_1_18_MAGIC 0xfffffff0
#define GO_1_20_MAGIC 0xfffffff1
/* From Go 1.26 on, the base of the starts is at this offset in the module data. */
#define GO_MODULE_TEXT_START 176

void extents_from_go_table(const struct elf_file *file, struct ranges *ranges)
{
    struct elf_section section, module;
    if (!elf_file_find_section(file, ".gopclntab", &section) &&
        !elf_file_find_section(file, ".data.rel.ro.gopclntab", &section))
        return;
    const struct cursor table = elf_section_bytes(&section);
    struct cursor header = table;
    const uint64_t magic = cursor_get_fixed(&header, 4);
    cursor_take(&header, 3); /* Padding, and the size of the smallest instruction. */
    const size_t word = cursor_get_fixed(&header, 1);
    if ((magic != GO_1_18_MAGIC && magic != GO_1_20_MAGIC) || word != 8)
        return;
    const uint64_t count = cursor_get_fixed(&header, word);
    cursor_take(&header, word); /* The number of files. */
    uint64_t base = cursor_get_fixed(&header, word);
    if (elf_file_find_section(file, ".go.module", &module)) {
        struct cursor field = cursor_from(elf_section_bytes(&module), GO_MODULE_TEXT_START);
        base = cursor_get_fixed(&field, word);
    }
    const struct cursor names = cursor_from(table, cursor_get_fixed(&header, word));
    cursor_take(&header, 3 * word); /* The tables of units, files and lines. */
    const struct cursor functions = cursor_from(table, cursor_get_fixed(&header, word));

    /* Pairs of a start and the offset of a record, then the last function's end. */
    struct cursor index = functions;
    uint64_t start = cursor_get_fixed(&index, 4);
    for (uint64_t i = 0; i < count && !index.failed; i++) {
        struct cursor record = cursor_from(functions, cursor_get_fixed(&index, 4) + 4);
        struct cursor name_at = cursor_from(names, cursor_get_fixed(&record, 4));
        const char *name = cursor_get_string(&name_at);
        const uint64_t end = cursor_get_fixed(&index, 4);
        if (*name && !record.failed)
            ranges_add(ranges, base + start, base + end, (uintptr_t)name);
        start = end;
    }
}
