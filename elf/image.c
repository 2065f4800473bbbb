#include "elf/image.h"

#include <dwarf.h>
#include <gelf.h>
#include <glib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "unwind/learn/go.h"

/* Read, not mapped: the file may be truncated under us, and a mapping would then fault. */
enum {
    BLOCK_SIZE = 1 << 14,
    MAX_FUNCTIONS = 1 << 24
};

struct block {
    uint64_t number;
    size_t size;
    uint8_t bytes[BLOCK_SIZE];
};

struct open_image {
    struct image image;
    int fd;
    GArray *segments; /* The Elf64_Phdr of each PT_LOAD. */
    GHashTable *blocks;
    const struct block *last_block;
};

static const struct block *block_at(struct open_image *file, uint64_t number)
{
    if (file->last_block != NULL && file->last_block->number == number)
        return file->last_block;
    struct block *block = g_hash_table_lookup(file->blocks, &number);
    if (block == NULL) {
        block = g_new(struct block, 1);
        block->number = number;
        const ssize_t got = pread(file->fd, block->bytes, BLOCK_SIZE, (off_t)(number * BLOCK_SIZE));
        block->size = (size_t)MAX(got, 0);
        g_hash_table_add(file->blocks, block);
    }
    return file->last_block = block;
}

static bool read_at_offset(struct open_image *file, uint64_t offset, void *bytes, size_t size)
{
    if (file->fd < 0) {
        memcpy(bytes, (const char *)getauxval(AT_SYSINFO_EHDR) + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        const struct block *block = block_at(file, (offset + done) / BLOCK_SIZE);
        const size_t within = (offset + done) % BLOCK_SIZE;
        if (within >= block->size)
            return false;
        const size_t part = MIN(size - done, block->size - within);
        memcpy((char *)bytes + done, block->bytes + within, part);
        done += part;
    }
    return true;
}

bool image_read(struct image *image, uint64_t address, void *bytes, size_t size)
{
    struct open_image *file = (struct open_image *)image;
    for (guint i = 0; i < file->segments->len; i++) {
        const Elf64_Phdr *segment = &g_array_index(file->segments, Elf64_Phdr, i);
        const uint64_t within = address - segment->p_vaddr;
        /* libunwind reads whole words, so the table's last may reach past the segment. */
        if (within < segment->p_filesz && size <= segment->p_filesz - within + sizeof(uint64_t))
            return read_at_offset(file, segment->p_offset + within, bytes, size);
    }
    return false;
}

size_t image_function_at(const struct image *image, uint64_t address)
{
    size_t first = 0;
    for (size_t count = image->function_count; count > 1; count -= count / 2)
        if (image_function_start(image, first + count / 2) <= address)
            first += count / 2;
    return first;
}

bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address)
{
    const GArray *segments = ((const struct open_image *)image)->segments;
    for (guint i = 0; i < segments->len; i++) {
        const Elf64_Phdr *segment = &g_array_index(segments, Elf64_Phdr, i);
        *address = segment->p_vaddr + offset - segment->p_offset;
        if (segment->p_flags & PF_X && offset + (uint64_t)getpagesize() > segment->p_offset &&
            offset < segment->p_offset + segment->p_filesz)
            return true;
    }
    return false;
}

static gint by_start(gconstpointer left, gconstpointer right)
{
    const int32_t a = ((const struct image_function *)left)->start;
    const int32_t b = ((const struct image_function *)right)->start;
    return (a > b) - (a < b);
}

/* Takes over the array. */
static void add_functions(struct image *image, GArray *functions)
{
    g_array_append_vals(functions, image->functions, (guint)image->function_count);
    g_array_sort(functions, by_start);
    g_free(image->functions);
    image->function_count = functions->len;
    image->functions = (struct image_function *)g_array_free(functions, FALSE);
}

/* The linker leaves the index out of a static program. Compilers write starts PC-relative. */
static void build_index(struct image *image, const GElf_Shdr *frames)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct image_function));
    struct {
        uint32_t length, common_entry;
        int32_t start;
    } entry;
    for (uint64_t at = 0; at + sizeof entry <= MIN(frames->sh_size, INT32_MAX) &&
                          image_read(image, frames->sh_addr + at, &entry, sizeof entry);
         at += sizeof entry.length + entry.length) {
        const struct image_function function = {
            (int32_t)(at + offsetof(__typeof__(entry), start) + (uint64_t)entry.start),
            (int32_t)at};
        if (entry.length != 0 && entry.common_entry != 0)
            g_array_append_val(functions, function);
    }
    image->index_base = frames->sh_addr;
    add_functions(image, functions);
}

static void read_sections(struct image *image, int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name == NULL)
            continue;
        if (image->functions == NULL && strcmp(name, ".eh_frame") == 0)
            build_index(image, &header);
        if (g_str_has_suffix(name, ".gopclntab"))
            image->go_table = header.sh_addr;
        if (strcmp(name, ".go.module") == 0)
            image->go_module = header.sh_addr;
    }
    elf_end(elf);
    if (image->go_table != 0) {
        GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct image_function));
        go_list_functions(image, functions);
        add_functions(image, functions);
    }
}

static void read_index(struct image *image, const Elf64_Phdr *segment)
{
    struct {
        uint8_t version, frame_encoding, count_encoding, table_encoding;
        int32_t frame;
        uint32_t count;
    } header;
    if (!image_read(image, segment->p_vaddr, &header, sizeof header) || header.version != 1 ||
        header.count_encoding != DW_EH_PE_udata4 || header.count > MAX_FUNCTIONS ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    image->index_base = segment->p_vaddr;
    image->functions = g_new(struct image_function, header.count);
    if (image_read(image, segment->p_vaddr + sizeof header, image->functions,
                   header.count * sizeof *image->functions))
        image->function_count = header.count;
}

struct image *image_open(int fd)
{
    struct open_image *file = g_new0(struct open_image, 1);
    struct image *image = &file->image;
    file->fd = fd;
    file->segments = g_array_new(FALSE, FALSE, sizeof(Elf64_Phdr));
    file->blocks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

    Elf64_Ehdr header;
    if (!read_at_offset(file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return image;
    image->entry_point = header.e_entry;

    Elf64_Phdr segment, index = {0};
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_at_offset(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment))
            break;
        if (segment.p_type == PT_GNU_EH_FRAME)
            index = segment;
        if (segment.p_type != PT_LOAD)
            continue;
        g_array_append_val(file->segments, segment);
        if (segment.p_flags & PF_X) {
            if (image->code_end == 0)
                image->code_start = segment.p_vaddr;
            image->code_end = segment.p_vaddr + segment.p_filesz;
        }
    }
    if (index.p_type == PT_GNU_EH_FRAME)
        read_index(image, &index);
    read_sections(image, fd);
    return image;
}

void image_close(struct image *image)
{
    struct open_image *file = (struct open_image *)image;
    g_array_unref(file->segments);
    g_hash_table_unref(file->blocks);
    g_free(image->functions);
    g_free(file);
}
