#include "symbols/object/symtab.h"

#include "base/ranges.h"

/* In a symbol's version index: only old programs bind to it. */
enum {
    VERSION_HIDDEN = 0x8000
};

struct symbol {
    const char *name;
    bool is_local;
    bool is_hidden;
};

struct symtab {
    GArray *symbols;
    struct ranges sized;  /* Values index `symbols`. */
    struct ranges labels; /* Likewise; each is one byte long. */
};

struct symtab *symtab_new(void)
{
    struct symtab *symtab = g_new0(struct symtab, 1);
    symtab->symbols = g_array_new(false, false, sizeof(struct symbol));
    return symtab;
}

static bool is_code(const struct elf_file *file, const GElf_Sym *symbol)
{
    const int type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF)
        return false;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    GElf_Shdr section;
    return type == STT_NOTYPE && symbol->st_shndx < SHN_LORESERVE &&
           gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) &&
           section.sh_flags & SHF_EXECINSTR;
}

/* Marks that assemblers, linkers and annobin leave in code. */
static bool is_mark(const char *name, const GElf_Sym *symbol)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && (name[0] == '$' || name[0] == '.');
}

void symtab_add_file(struct symtab *symtab, const struct elf_file *file)
{
    struct elf_section table, versions;
    Elf_Data *version_data = NULL;
    if (!elf_file_find_section(file, ".symtab", &table)) {
        if (!elf_file_find_section(file, ".dynsym", &table))
            return;
        if (elf_file_find_section(file, ".gnu.version", &versions))
            version_data = elf_getdata(versions.handle, NULL);
    }
    Elf_Data *data = elf_getdata(table.handle, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        if (!is_code(file, &entry))
            continue;
        const char *name = elf_strptr(file->elf, table.header.sh_link, entry.st_name);
        if (!name || !*name || is_mark(name, &entry))
            continue;
        GElf_Versym version = 0;
        gelf_getversym(version_data, i, &version);
        const struct symbol symbol = {name, GELF_ST_BIND(entry.st_info) == STB_LOCAL,
                                      version & VERSION_HIDDEN};
        ranges_add(entry.st_size ? &symtab->sized : &symtab->labels, entry.st_value,
                   entry.st_value + MAX(entry.st_size, 1), symtab->symbols->len);
        g_array_append_val(symtab->symbols, symbol);
    }
}

/* Lower for the alias that a programmer would write: `free`, not `cfree` or `__libc_free`. */
static uint64_t obscurity(const struct symbol *symbol)
{
    /* Public, and shorter than their twins pthread_spin_unlock and remainder. */
    static const char *const misleading[] = {"pthread_spin_init", "drem", "dremf", "dreml"};
    const char *version = strchrnul(symbol->name, '@');
    const size_t length = (size_t)(version - symbol->name);
    bool is_hidden = symbol->is_hidden || (version[0] && version[1] != '@');
    for (size_t i = 0; i < G_N_ELEMENTS(misleading); i++)
        is_hidden |=
            strlen(misleading[i]) == length && g_str_has_prefix(symbol->name, misleading[i]);
    const uint64_t underscores = MIN(strspn(symbol->name, "_"), 0xff);
    return (uint64_t)symbol->is_local << 49 | (uint64_t)is_hidden << 48 | underscores << 40 |
           (uint32_t)length;
}

static const char *best_alias(const struct symtab *symtab, const struct ranges *ranges,
                              uint64_t address)
{
    const struct range *first = ranges_find(ranges, address);
    if (!first)
        return NULL;
    const struct symbol *best = &g_array_index(symtab->symbols, struct symbol, first->value);
    for (const struct range *range = first;
         (range = ranges_find_next(ranges, address, range)) && range->start == first->start;) {
        const struct symbol *alias = &g_array_index(symtab->symbols, struct symbol, range->value);
        const uint64_t alias_rank = obscurity(alias), best_rank = obscurity(best);
        if (alias_rank < best_rank ||
            (alias_rank == best_rank && strcmp(alias->name, best->name) < 0))
            best = alias;
    }
    return best->name;
}

static void sort(struct symtab *symtab)
{
    if (!symtab->sized.sorted)
        ranges_sort(&symtab->sized);
    if (!symtab->labels.sorted)
        ranges_sort(&symtab->labels);
}

const char *symtab_find(struct symtab *symtab, uint64_t address)
{
    sort(symtab);
    return best_alias(symtab, &symtab->sized, address);
}

const char *symtab_find_label(struct symtab *symtab, uint64_t address, uint64_t *start)
{
    sort(symtab);
    const struct range *label = ranges_floor(&symtab->labels, address);
    const struct range *function = ranges_floor(&symtab->sized, address);
    if (!label || (function && function->max_end > label->start))
        return NULL;
    *start = label->start;
    return best_alias(symtab, &symtab->labels, label->start);
}

void symtab_free(struct symtab *symtab)
{
    g_array_unref(symtab->symbols);
    ranges_clear(&symtab->sized);
    ranges_clear(&symtab->labels);
    g_free(symtab);
}
