#include "symbols/object/plt.h"

/*
 * Linkers differ in the order and size of stubs, so the stub's own code is asked which slot of
 * the global offset table it jumps through. Both functions return 0 if it is no such code.
 */

static uint64_t x86_64_slot(const struct elf_section *section, uint64_t offset)
{
    static const uint8_t indirect_jump[] = {0xff, 0x25}, nop[] = {0x66, 0x90};
    const struct cursor code = elf_section_bytes(section);
    /* A jump of six bytes and a filler of two make a short stub. */
    const bool is_short = cursor_left(&code) >= 8 && memcmp(code.at, indirect_jump, 2) == 0 &&
                          memcmp(code.at + 6, nop, 2) == 0;
    const uint64_t size = is_short ? 8 : 16;
    struct cursor rest = cursor_from(code, offset - offset % size);
    const struct cursor stub = cursor_take(&rest, size);
    const uint8_t *jump =
        !stub.failed ? memmem(stub.at, cursor_left(&stub), indirect_jump, 2) : NULL;
    if (!jump)
        return 0;
    struct cursor operand = cursor_from(stub, (uint64_t)(jump - stub.at) + 2);
    const int32_t distance = (int32_t)cursor_get_fixed(&operand, 4);
    return operand.failed
               ? 0
               : section->header.sh_addr + (uint64_t)(operand.at - code.at) + (uint64_t)distance;
}

static uint64_t aarch64_slot(const struct elf_section *section, uint64_t offset)
{
    const uint64_t bti_c = 0xd503245f, longest_stub = 24;
    const struct cursor code = elf_section_bytes(section);
    offset -= offset % 4;
    struct cursor here = cursor_from(code, offset);
    if (cursor_get_fixed(&here, 4) == bti_c)
        offset += 4;
    for (uint64_t back = 0; back < longest_stub && back <= offset; back += 4) {
        struct cursor stub = cursor_from(code, offset - back);
        const uint64_t adrp = cursor_get_fixed(&stub, 4), ldr = cursor_get_fixed(&stub, 4);
        /* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
            continue;
        const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;
        const uint64_t page = (section->header.sh_addr + offset - back) >> 12;
        return ((page + (pages ^ sign) - sign) << 12) + (ldr >> 10 & 0xfff) * 8;
    }
    return 0;
}

static const char *relocation_target(const struct elf_file *file, struct symtab *symtab,
                                     const GElf_Shdr *relocations, const GElf_Rela *relocation)
{
    const int index = (int)GELF_R_SYM(relocation->r_info);
    if (index == STN_UNDEF)
        return symtab_find(symtab, (uint64_t)relocation->r_addend);
    Elf_Scn *table = elf_getscn(file->elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) || !gelf_getsym(elf_getdata(table, NULL), index, &symbol))
        return NULL;
    return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

const char *plt_target(const struct elf_file *file, struct symtab *symtab, uint64_t address)
{
    struct elf_section section;
    GElf_Ehdr header;
    if (!elf_file_code_section(file, address, &section) || !gelf_getehdr(file->elf, &header) ||
        !(g_str_has_prefix(section.name, ".plt") || strcmp(section.name, ".iplt") == 0))
        return NULL;
    const uint64_t offset = address - section.header.sh_addr;
    const uint64_t slot = header.e_machine == EM_AARCH64 ? aarch64_slot(&section, offset)
                                                         : x86_64_slot(&section, offset);
    /* The short table of the stubs' own relocations first. */
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    for (size_t table = 0; slot && table < G_N_ELEMENTS(tables); table++) {
        if (!elf_file_find_section(file, tables[table], &section))
            continue;
        Elf_Data *data = elf_getdata(section.handle, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_offset == slot)
                return relocation_target(file, symtab, &section.header, &relocation);
    }
    return NULL;
}
