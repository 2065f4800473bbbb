#include "elf/eh_frame.h"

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

/* How the entries that refer to this common entry (CIE) encode their addresses. */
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

/* Bytes that hold entries, which may be cut short or damaged. */
struct cfi_entries {
    const unsigned char *ident; /* The ELF header's. */
    Elf_Data data;
    uint64_t address; /* Of the first byte. */
};

static struct cfi_entries entries_in(const struct image *image, struct cursor bytes,
                                     uint64_t address)
{
    return (struct cfi_entries){
        (const unsigned char *)elf_getident(image->file->elf, NULL),
        {.d_buf = (void *)bytes.at, .d_type = ELF_T_BYTE, .d_size = cursor_left(&bytes)},
        address,
    };
}

static bool read_entry(struct cfi_entries *entries, Dwarf_Off *offset, Dwarf_CFI_Entry *entry)
{
    return *offset < entries->data.d_size &&
           dwarf_next_cfi(entries->ident, &entries->data, true, *offset, offset, entry) == 0;
}

/* Returns the size of the entry's code and sets *start. 0 if it is a common entry, or damaged. */
static uint64_t read_extent(struct cfi_entries *entries, const Dwarf_CFI_Entry *entry,
                            uint64_t *start)
{
    Dwarf_CFI_Entry common;
    if (dwarf_cfi_cie_p(entry) ||
        !read_entry(entries, &(Dwarf_Off){entry->fde.CIE_pointer}, &common) ||
        !dwarf_cfi_cie_p(&common))
        return 0;
    const uint64_t encoding = address_encoding(&common.cie);
    struct cursor fields = {entry->fde.start, entry->fde.end, false};
    *start = read_encoded(&fields, encoding);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        *start += entries->address + (uint64_t)(entry->fde.start - (uint8_t *)entries->data.d_buf);
    return read_encoded(&fields, encoding);
}

/* Takes the search table of .eh_frame_hdr, in the one form that linkers write. */
static bool copy_search_table(struct image *image, GArray *functions)
{
    struct cursor header = image_bytes_from(image, image->eh_frame_header);
    const uint64_t version = cursor_get_fixed(&header, 1);
    const uint64_t section_encoding = cursor_get_fixed(&header, 1);
    const uint64_t count_encoding = cursor_get_fixed(&header, 1);
    if (image->eh_frame_header == 0 || version != 1 || count_encoding != DW_EH_PE_udata4 ||
        cursor_get_fixed(&header, 1) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    read_encoded(&header, section_encoding);
    const uint64_t count = cursor_get_fixed(&header, 4);
    const struct cursor table = cursor_take(&header, count * sizeof(struct image_function));
    if (table.failed)
        return false;
    image->index_base = image->eh_frame_header;
    g_array_append_vals(functions, table.at, (guint)count);
    return true;
}

bool eh_frame_list_functions(struct image *image, GArray *functions)
{
    struct elf_section section;
    if (copy_search_table(image, functions) ||
        !elf_file_find_section(image->file, ".eh_frame", &section))
        return true;
    /* The linker leaves the search table out of a static program. */
    image->index_base = section.header.sh_addr;
    struct cfi_entries entries = entries_in(image, elf_section_bytes(&section), image->index_base);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0; read_entry(&entries, &next, &entry); at = next) {
        uint64_t start;
        if (read_extent(&entries, &entry, &start) == 0)
            continue;
        const struct image_function function = {(int32_t)(start - image->index_base), (int32_t)at};
        g_array_append_val(functions, function);
    }
    return false;
}

uint64_t eh_frame_function_size(const struct image *image, size_t index)
{
    const uint64_t address = image->index_base + (uint64_t)image->functions[index].entry;
    const struct image_segment *segment = image_segment_at(image, address);
    if (segment == NULL)
        return 0;
    /* All of the segment, since an entry refers back to a common one. */
    struct cfi_entries entries = entries_in(image, segment->bytes, segment->address);
    Dwarf_CFI_Entry entry;
    uint64_t start;
    return read_entry(&entries, &(Dwarf_Off){address - segment->address}, &entry)
               ? read_extent(&entries, &entry, &start)
               : 0;
}
