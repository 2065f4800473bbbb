#include "sampler/setup/imports.h"

#include <sys/mman.h>

#include "sampler/handler/modules/mappings.h"
#include "sampler/handler/state.h"
#include "unwind/arch/stubs.h"

static const ElfW(Phdr) * find_segment(const struct loaded_object *object, uint32_t type)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return &object->segments[i];
    return NULL;
}

/* 0 if the dynamic section has no such entry. */
static uint64_t dynamic_value(const struct loaded_object *object, int64_t tag)
{
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC);
    for (const ElfW(Dyn) *entry = segment != NULL ? (const void *)(object->bias + segment->p_vaddr)
                                                  : NULL;
         entry != NULL && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the bias to some of the entries, and not to others. */
static const void *dynamic_table(const struct loaded_object *object, int64_t tag)
{
    const uint64_t address = dynamic_value(object, tag);
    return (const void *)(address != 0 && address < object->bias ? address + object->bias
                                                                 : address);
}

static bool needs_version(const struct loaded_object *object,
                          bool (*wants_version)(const char *name))
{
    const char *strings = dynamic_table(object, DT_STRTAB), *at = dynamic_table(object, DT_VERNEED);
    for (uint64_t files = dynamic_value(object, DT_VERNEEDNUM); at != NULL && files > 0; files--) {
        const ElfW(Verneed) *file = (const void *)at;
        const ElfW(Vernaux) *version = (const void *)(at + file->vn_aux);
        for (unsigned i = 0; i < file->vn_cnt;
             i++, version = (const void *)((const char *)version + version->vna_next))
            if (wants_version(strings + version->vna_name))
                return true;
        at += file->vn_next;
    }
    return false;
}

static void visit_relocations(const struct loaded_object *object, int64_t table, int64_t size,
                              void (*visit)(const struct import *import))
{
    const char *strings = dynamic_table(object, DT_STRTAB);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const ElfW(Rela) *each = dynamic_table(object, table);
    for (size_t left = dynamic_value(object, size) / sizeof *each; left > 0; left--, each++) {
        const uint64_t type = ELF64_R_TYPE(each->r_info);
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(each->r_info)];
        if ((type == ARCH_JUMP_SLOT || type == ARCH_GLOBAL_DATA) && symbol->st_shndx == SHN_UNDEF)
            visit(&(struct import){object, strings + symbol->st_name,
                                   (uint64_t *)(object->bias + each->r_offset)});
    }
}

void imports_visit(uint64_t address, bool (*wants_version)(const char *name),
                   void (*visit)(const struct import *import))
{
    struct unwind_mapping mapping;
    struct loaded_object object;
    if (!mappings_find(address, &mapping) ||
        !loader_read_headers(mapping.start & -process.page_size, mapping.bias, &object) ||
        !needs_version(&object, wants_version))
        return;
    visit_relocations(&object, DT_JMPREL, DT_PLTRELSZ, visit);
    visit_relocations(&object, DT_RELA, DT_RELASZ, visit);
}

bool import_is_lazy(const struct import *import)
{
    return unwind_frame_module(mappings_frame(*import->slot)) ==
           unwind_frame_module(mappings_frame((uint64_t)import->object->segments));
}

void import_redirect(const struct import *import, uint64_t function)
{
    const struct loaded_object *object = import->object;
    const ElfW(Phdr) *relro = find_segment(object, PT_GNU_RELRO);
    const uint64_t page = (uint64_t)import->slot & -process.page_size;
    /* The loader protects the whole pages of that segment. */
    const bool is_protected =
        relro != NULL && page >= ((object->bias + relro->p_vaddr) & -process.page_size) &&
        page < ((object->bias + relro->p_vaddr + relro->p_memsz) & -process.page_size);
    if (is_protected && SYSCALL(mprotect, page, process.page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    /* Release: whatever `function` needs was written before. */
    __atomic_store_n(import->slot, function, __ATOMIC_RELEASE);
    if (is_protected)
        SYSCALL(mprotect, page, process.page_size, PROT_READ);
}
