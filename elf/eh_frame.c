#include "elf/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/debug_section.h"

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
    bool is_debug_frame;
};

static struct cfi_entries entries_in(const struct elf_file *file, struct cursor bytes,
                                     uint64_t address)
{
    return (struct cfi_entries){
        (const unsigned char *)elf_getident(file->elf, NULL),
        {.d_buf = (void *)bytes.at, .d_type = ELF_T_BYTE, .d_size = cursor_left(&bytes)},
        .address = address,
    };
}

static bool read_entry(struct cfi_entries *entries, Dwarf_Off *offset, Dwarf_CFI_Entry *entry)
{
    return *offset < entries->data.d_size &&
           dwarf_next_cfi(entries->ident, &entries->data, !entries->is_debug_frame, *offset, offset,
                          entry) == 0;
}

/* False if `raw` is a common entry, or damaged. */
static bool parse_entry(struct cfi_entries *entries, const Dwarf_CFI_Entry *raw,
                        struct cfi_entry *entry)
{
    Dwarf_CFI_Entry common;
    if (dwarf_cfi_cie_p(raw) || !read_entry(entries, &(Dwarf_Off){raw->fde.CIE_pointer}, &common) ||
        !dwarf_cfi_cie_p(&common) ||
        common.cie.initial_instructions > common.cie.initial_instructions_end)
        return false;
    const uint64_t encoding = address_encoding(&common.cie);
    struct cursor fields = {raw->fde.start, raw->fde.end, false};
    *entry = (struct cfi_entry){
        .start = read_encoded(&fields, encoding),
        .code_alignment = common.cie.code_alignment_factor,
        .return_address_column = common.cie.return_address_register,
        .data_alignment = common.cie.data_alignment_factor,
        .initial_instructions = {common.cie.initial_instructions,
                                 common.cie.initial_instructions_end, false},
    };
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        entry->start +=
            entries->address + (uint64_t)(raw->fde.start - (uint8_t *)entries->data.d_buf);
    entry->size = read_encoded(&fields, encoding);
    if (common.cie.augmentation[0] == 'z')
        cursor_get_column(&fields);
    entry->instructions = fields;
    return entry->size != 0;
}

static bool parse_entry_at(struct cfi_entries *entries, Dwarf_Off offset, struct cfi_entry *entry)
{
    Dwarf_CFI_Entry raw;
    return read_entry(entries, &offset, &raw) && parse_entry(entries, &raw, entry);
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
    struct cfi_entries entries =
        entries_in(image->file, elf_section_bytes(&section), image->index_base);
    Dwarf_CFI_Entry raw;
    for (Dwarf_Off at = 0, next = 0; read_entry(&entries, &next, &raw); at = next) {
        struct cfi_entry entry;
        if (!parse_entry(&entries, &raw, &entry))
            continue;
        const struct image_function function = {(int32_t)(entry.start - image->index_base),
                                                (int32_t)at};
        g_array_append_val(functions, function);
    }
    return false;
}

bool eh_frame_entry(const struct image *image, size_t index, struct cfi_entry *entry)
{
    const uint64_t address = image->index_base + (uint64_t)image->functions[index].entry;
    const struct image_segment *segment = image_segment_at(image, address);
    if (segment == NULL)
        return false;
    /* All of the segment, since an entry refers back to a common one. */
    struct cfi_entries entries = entries_in(image->file, segment->bytes, segment->address);
    return parse_entry_at(&entries, address - segment->address, entry);
}

uint64_t eh_frame_function_size(const struct image *image, size_t index)
{
    struct cfi_entry entry;
    return eh_frame_entry(image, index, &entry) ? entry.size : 0;
}

bool eh_frame_extent(const struct image *image, uint64_t address, uint64_t *start, uint64_t *end)
{
    if (image->function_count == 0)
        return false;
    const size_t index = image_function_at(image, address);
    const uint64_t first = image_function_start(image, index);
    const uint64_t size = image_is_go(image, first) ? image_function_end(image, index) - first
                                                    : eh_frame_function_size(image, index);
    if (address - first >= size)
        return false;
    *start = first;
    *end = first + size;
    return true;
}

static struct cfi_entries debug_entries(const struct debug_frame *frame)
{
    struct cfi_entries entries = entries_in(frame->file, frame->bytes, 0);
    entries.is_debug_frame = true;
    return entries;
}

bool debug_frame_open(const struct elf_file *file, struct debug_frame *frame)
{
    *frame = (struct debug_frame){.file = file};
    struct debug_section section = {0};
    debug_section_locate(file, "frame", &section);
    if (section.size == 0)
        return false;
    if (section.compression != 0 &&
        (section.bytes = frame->inflated = g_try_malloc(section.size)) == NULL)
        return false;
    frame->bytes = debug_section_read(&section, UINT64_MAX);
    debug_section_clear(&section);
    struct cfi_entries entries = debug_entries(frame);
    Dwarf_CFI_Entry raw;
    struct cfi_entry entry;
    /* The linker gives address 0 to the entries of code that it has dropped. */
    for (Dwarf_Off at = 0, next = 0; read_entry(&entries, &next, &raw); at = next)
        if (parse_entry(&entries, &raw, &entry) && entry.start != 0)
            ranges_add(&frame->entries, entry.start, entry.start + entry.size, at);
    ranges_sort(&frame->entries);
    if (frame->entries.entries == NULL)
        debug_frame_clear(frame);
    return frame->entries.entries != NULL;
}

void debug_frame_clear(struct debug_frame *frame)
{
    ranges_clear(&frame->entries);
    g_clear_pointer(&frame->inflated, g_free);
}

bool debug_frame_entry(const struct debug_frame *frame, uint64_t address, struct cfi_entry *entry)
{
    const struct range *found = ranges_find(&frame->entries, address);
    struct cfi_entries entries = debug_entries(frame);
    return found != NULL && parse_entry_at(&entries, found->value, entry);
}
