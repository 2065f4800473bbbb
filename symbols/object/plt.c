#include "symbols/object/plt.h"

#include "unwind/arch/plt.h"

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
    plt_slot_reader *const read_slot = arch_plt_slot_reader(header.e_machine);
    const uint64_t slot = read_slot != NULL ? read_slot(&section, offset) : 0;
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
