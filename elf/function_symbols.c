#include "elf/function_symbols.h"

#include <string.h>

struct ranges function_symbols_read(const struct image *image)
{
    struct ranges ranges = {0};
    struct elf_section table;
    const bool is_full = elf_file_find_section(image->file, ".symtab", &table);
    if (!is_full && !elf_file_find_section(image->file, ".dynsym", &table))
        return ranges;
    Elf64_Sym each;
    for (struct cursor rest = elf_section_bytes(&table); cursor_left(&rest) >= sizeof each;
         rest.at += sizeof each) {
        memcpy(&each, rest.at, sizeof each);
        /* Assembly seldom gives a type or a size. Its local labels are no functions. */
        if ((ELF64_ST_TYPE(each.st_info) != STT_FUNC &&
             each.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE)) ||
            each.st_value == 0 || each.st_value < image->code_start)
            continue;
        const char *name = elf_strptr(image->file->elf, table.header.sh_link, each.st_name);
        /* Where symbols were stripped, one without a size may be followed by anything. */
        const uint64_t end = each.st_size != 0 ? each.st_value + each.st_size
                             : is_full         ? image->code_end
                                               : each.st_value + 1;
        ranges_add(&ranges, each.st_value, MIN(end, image->code_end),
                   name != NULL && strstr(name, ".cold") == NULL ? SYMBOL_IS_ENTRY
                                                                 : SYMBOL_IS_MOVED_PART);
    }
    ranges_sort(&ranges);

    /* None reaches past the start of the next. */
    uint64_t next_start = image->code_end;
    for (guint i = ranges.entries != NULL ? ranges.entries->len : 0; i-- > 0;) {
        struct range *range = &g_array_index(ranges.entries, struct range, i);
        range->end = MIN(range->end, next_start);
        if (i == 0 || range[-1].start != range->start)
            next_start = range->start;
    }
    return ranges;
}
