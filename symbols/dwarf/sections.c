#include "symbols/dwarf/sections.h"

#include <sys/mman.h>

#include "elf/debug_section.h"

enum {
    LONGEST_LENGTH_FIELD = 12,
    FIRST_IMAGE_SECTION = 2, /* After the null section and the names. */
};

static const char *const section_names[SECTION_COUNT] = {
    [SECTION_INFO] = "info",       [SECTION_LINE] = "line",
    [SECTION_ABBREV] = "abbrev",   [SECTION_ADDR] = "addr",
    [SECTION_ARANGES] = "aranges", [SECTION_LINE_STR] = "line_str",
    [SECTION_RANGES] = "ranges",   [SECTION_RNGLISTS] = "rnglists",
    [SECTION_STR] = "str",         [SECTION_STR_OFFSETS] = "str_offsets",
};

struct sections {
    struct debug_section all[SECTION_COUNT];
    uint64_t units_end; /* Of the units of .debug_info known to be ready. */
    uint8_t *image;     /* An ELF file of the inflated sections; NULL if none is compressed. */
    size_t image_size;
    Elf *image_elf;
    Dwarf *dwarf;
};

/* libdw reads nothing but ELF, so the inflated sections get headers around them. */
static bool build_image(struct sections *sections)
{
    struct image_head {
        Elf64_Ehdr file;
        Elf64_Shdr none, names, sections[SECTION_COUNT];
        char text[SECTION_COUNT + 1][32];
    } * head;
    sections->image_size = sizeof *head;
    for (size_t id = 0; id < SECTION_COUNT; id++)
        sections->image_size += sections->all[id].size + 1; /* A zero ends any last string. */
    head = mmap(NULL, sections->image_size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (head == MAP_FAILED)
        return false;
    sections->image = (uint8_t *)head;
    head->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shoff = offsetof(struct image_head, none),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = FIRST_IMAGE_SECTION + SECTION_COUNT,
        .e_shstrndx = 1,
    };
    head->names = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                               .sh_offset = offsetof(struct image_head, text),
                               .sh_size = sizeof head->text};
    size_t offset = sizeof *head;
    for (size_t id = 0; id < SECTION_COUNT; id++) {
        struct debug_section *section = &sections->all[id];
        g_snprintf(head->text[id + 1], sizeof head->text[0], ".debug_%s", section_names[id]);
        head->sections[id] = (Elf64_Shdr){.sh_name = (Elf64_Word)((id + 1) * sizeof head->text[0]),
                                          .sh_type = SHT_PROGBITS,
                                          .sh_offset = offset,
                                          .sh_size = section->size};
        section->bytes = sections->image + offset;
        offset += section->size + 1;
        if (!section->compression && section->size)
            memcpy(section->bytes, section->stored.at, section->ready = section->size);
        if (id >= SECTION_FIRST_WHOLE)
            debug_section_read(section, UINT64_MAX);
    }
    sections->image_elf = elf_memory((char *)head, sections->image_size);
    return sections->image_elf;
}

/* libdw hands out strings without looking for their ends. */
static bool is_terminated(const struct debug_section *strings)
{
    return !strings->size || strings->bytes[strings->size - 1] == '\0';
}

struct sections *sections_open(const struct elf_file *file)
{
    struct sections *sections = g_new0(struct sections, 1);
    bool compressed = false;
    for (size_t id = 0; id < SECTION_COUNT; id++) {
        debug_section_locate(file, section_names[id], &sections->all[id]);
        compressed |= sections->all[id].compression != 0;
    }
    if (!compressed) {
        if (is_terminated(&sections->all[SECTION_STR]) &&
            is_terminated(&sections->all[SECTION_LINE_STR]))
            sections->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    } else if (build_image(sections)) {
        sections->dwarf = dwarf_begin_elf(sections->image_elf, DWARF_C_READ, NULL);
    }
    if (!sections->dwarf)
        g_clear_pointer(&sections, sections_close);
    return sections;
}

struct sections *sections_from_parts(const struct cursor parts[SECTION_COUNT])
{
    /* The image has empty sections, which libelf then is told to find elsewhere: none is copied. */
    struct sections *sections = g_new0(struct sections, 1);
    bool is_sound = build_image(sections);
    for (size_t id = 0; is_sound && id < SECTION_COUNT; id++) {
        struct debug_section *section = &sections->all[id];
        section->bytes = (uint8_t *)parts[id].at;
        section->ready = section->size = cursor_left(&parts[id]);
        Elf_Data *data =
            elf_getdata(elf_getscn(sections->image_elf, FIRST_IMAGE_SECTION + id), NULL);
        if ((is_sound = data != NULL)) {
            data->d_buf = section->bytes;
            data->d_size = section->size;
        }
    }
    if (is_sound && is_terminated(&sections->all[SECTION_STR]))
        sections->dwarf = dwarf_begin_elf(sections->image_elf, DWARF_C_READ, NULL);
    if (!sections->dwarf)
        g_clear_pointer(&sections, sections_close);
    return sections;
}

Dwarf *sections_dwarf(const struct sections *sections)
{
    return sections->dwarf;
}

static uint64_t read_length(struct cursor *cursor, size_t *offset_size)
{
    const uint64_t length = cursor_get_fixed(cursor, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? cursor_get_fixed(cursor, 8) : length;
}

struct cursor sections_take_contribution(struct cursor *cursor, size_t *offset_size)
{
    return cursor_take(cursor, read_length(cursor, offset_size));
}

struct cursor sections_contribution(struct sections *sections, enum section_id id, uint64_t offset)
{
    struct debug_section *section = &sections->all[id];
    struct cursor field =
        cursor_from(debug_section_read(section, offset + LONGEST_LENGTH_FIELD), offset);
    size_t offset_size;
    const uint64_t length = read_length(&field, &offset_size);
    if (field.failed || length > section->size)
        return (struct cursor){.failed = true};
    const uint64_t size = length + (offset_size == 8 ? LONGEST_LENGTH_FIELD : 4);
    struct cursor rest = cursor_from(debug_section_read(section, offset + size), offset);
    return cursor_take(&rest, size);
}

void sections_need_unit(struct sections *sections, uint64_t offset)
{
    const struct debug_section *info = &sections->all[SECTION_INFO];
    while (info->ready < info->size && sections->units_end <= offset) {
        const struct cursor unit =
            sections_contribution(sections, SECTION_INFO, sections->units_end);
        if (unit.failed)
            return;
        sections->units_end += cursor_left(&unit);
    }
}

struct cursor sections_whole(struct sections *sections, enum section_id id)
{
    return debug_section_read(&sections->all[id], UINT64_MAX);
}

void sections_close(struct sections *sections)
{
    if (!sections)
        return;
    dwarf_end(sections->dwarf);
    elf_end(sections->image_elf);
    if (sections->image)
        munmap(sections->image, sections->image_size);
    for (size_t id = 0; id < SECTION_COUNT; id++)
        debug_section_clear(&sections->all[id]);
    g_free(sections);
}
