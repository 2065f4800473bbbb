#include "elf/go_table.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum {
    WORD = sizeof(uint64_t),
    MODULE_TEXT_START = 176, /* From Go 1.26 on, the code's start is here in the module data. */
};

/* A function's record: the offsets of its fields, and the bits of its flags. */
enum {
    AT_NAME = 4,
    AT_FRAME_SIZES = 16,
    AT_FLAGS_1_18 = 37,
    AT_FLAGS_1_20 = 41,
    FLAG_OUTERMOST = 1,
    FLAG_SWITCHES_STACK = 2,
};

static uint64_t field_at(struct cursor bytes, uint64_t offset, size_t size)
{
    cursor_take(&bytes, offset);
    return cursor_get_fixed(&bytes, size);
}

void go_list_functions(struct image *image, GArray *functions)
{
    struct elf_section section, module;
    if (!elf_file_find_section(image->file, ".gopclntab", &section) &&
        !elf_file_find_section(image->file, ".data.rel.ro.gopclntab", &section))
        return;
    const struct cursor table = elf_section_bytes(&section);
    struct cursor header = table;
    const uint64_t magic = cursor_get_fixed(&header, 4);
    cursor_take(&header, 2);
    const uint64_t instruction_size = cursor_get_fixed(&header, 1);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_get_fixed(&header, 1) != WORD)
        return;
    const uint64_t count = cursor_get_fixed(&header, WORD);
    cursor_take(&header, WORD); /* The number of files. */
    uint64_t text_start = cursor_get_fixed(&header, WORD);
    if (elf_file_find_section(image->file, ".go.module", &module))
        text_start = field_at(elf_section_bytes(&module), MODULE_TEXT_START, WORD);

    struct go_table *go = &image->go;
    go->instruction_size = (uint32_t)instruction_size;
    go->flags_offset = magic == MAGIC_1_18 ? AT_FLAGS_1_18 : AT_FLAGS_1_20;
    go->names = cursor_from(table, cursor_get_fixed(&header, WORD));
    cursor_take(&header, 2 * WORD); /* The tables of units and files. */
    go->pc_values = cursor_from(table, cursor_get_fixed(&header, WORD));
    go->functions = cursor_from(table, cursor_get_fixed(&header, WORD));

    /* Pairs of a start and the offset of a record, then the last function's end. */
    struct cursor index = go->functions;
    go->start = go->end = text_start + cursor_get_fixed(&index, 4);
    for (uint64_t i = 0; i < count && cursor_left(&index) >= 8; i++) {
        const struct image_function function = {(int32_t)(go->end - image->index_base),
                                                (int32_t)cursor_get_fixed(&index, 4)};
        g_array_append_val(functions, function);
        go->end = text_start + cursor_get_fixed(&index, 4);
    }
}

struct go_function go_function(const struct image *image, size_t index)
{
    const struct go_table *go = &image->go;
    const struct cursor record =
        cursor_from(go->functions, (uint32_t)image->functions[index].entry);
    struct cursor name = cursor_from(go->names, field_at(record, AT_NAME, 4));
    const uint64_t frame_sizes = field_at(record, AT_FRAME_SIZES, 4);
    const uint64_t flags = frame_sizes != 0 ? field_at(record, go->flags_offset, 1) : 0;
    return (struct go_function){
        .name = record.failed ? "" : cursor_get_string(&name),
        .is_outermost = flags & FLAG_OUTERMOST,
        .switches_stack = flags & FLAG_SWITCHES_STACK,
        .frame_sizes =
            frame_sizes != 0 ? cursor_from(go->pc_values, frame_sizes) : cursor_over(NULL, 0),
        .instruction_size = go->instruction_size,
        .frame_size = -1,
    };
}

uint64_t go_next_frame_size(struct go_function *function)
{
    const uint32_t change = cursor_get_u32(&function->frame_sizes);
    function->frame_size += (int64_t)unzigzag(change);
    if (change == 0 || function->frame_size < 0 || function->frame_size > INT32_MAX / 2)
        return 0;
    return (uint64_t)cursor_get_u32(&function->frame_sizes) * function->instruction_size;
}
