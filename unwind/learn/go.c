#include "unwind/learn/go.h"

#include <glib.h>
#include <string.h>

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum {
    FLAG_OUTERMOST = 1,
    FLAG_SWITCHES_STACK = 2,
    MODULE_TEXT_START = 176, /* Where Go 1.26 has moved that field: an offset in the module data. */
    WORD = sizeof(uint64_t)
};

struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count, text_start;
    uint64_t names, units, files, pc_values, functions; /* Offsets from this header. */
};

struct index_entry {
    uint32_t start;    /* From text_start. */
    uint32_t function; /* From `functions`. */
};

struct function {
    uint32_t start, name, arguments, defer_return, frame_sizes, other[4];
    uint8_t tail[8]; /* The flags are byte 1, or byte 5 once there is a line number before them. */
};

struct table {
    struct image *image;
    struct header header;
    uint64_t start, end;
    decoded_row_callback *callback;
    void *context;
};

static bool read_table(const struct table *table, uint64_t offset, void *bytes, size_t size)
{
    return image_read(table->image, table->image->go_table + offset, bytes, size);
}

static uint32_t read_varint(const struct table *table, uint64_t *offset)
{
    uint32_t value = 0;
    uint8_t byte = 0x80;
    for (int shift = 0; shift < 32 && byte & 0x80 && read_table(table, (*offset)++, &byte, 1);
         shift += 7)
        value |= (uint32_t)(byte & 0x7f) << shift;
    return value;
}

static void emit(const struct table *table, struct decoded_row row)
{
    row.start = MAX(row.start, table->start);
    row.end = MIN(row.end, table->end);
    if (row.start < row.end)
        table->callback(&row, table->context);
}

static struct unwind_rule rule_for_frame(int32_t size)
{
    const bool has_link_register = ARCH_LINK_REGISTER >= 0;
    struct unwind_rule rule = {
        .sp = {.base = REGISTER_SP, .offset = has_link_register ? size : size + WORD},
        .pc = {.base = REGISTER_SP, .offset = has_link_register ? 0 : size, .loads = true},
        .fp = {.base = REGISTER_SP,
               .offset = has_link_register ? -WORD : size - WORD,
               .loads = true},
        .spare = {.base = BASE_UNKNOWN},
    };
    if (size == 0)
        rule.fp = (struct unwind_value){.base = REGISTER_FP};
    if (size == 0 && has_link_register)
        rule.pc = (struct unwind_value){.base = (uint8_t)ARCH_LINK_REGISTER};
    return rule;
}

/* These leave a goroutine for good, to run the scheduler: nothing calls them that could return. */
static bool enters_scheduler(const struct table *table, const struct function *function)
{
    char name[32] = "";
    read_table(table, table->header.names + function->name, name, sizeof name - 1);
    return strcmp(name, "runtime.mcall") == 0 || strcmp(name, "runtime.morestack") == 0;
}

static void decode_one(const struct table *table, uint32_t entry, uint64_t start, uint64_t end)
{
    struct function function;
    if (!read_table(table, table->header.functions + entry, &function, sizeof function) ||
        function.frame_sizes == 0)
        return;
    struct decoded_row row = {.start = start, .end = end};
    const uint8_t flags = function.tail[table->header.magic == MAGIC_1_18 ? 1 : 5];
    row.outermost = flags & FLAG_OUTERMOST ||
                    (flags & FLAG_SWITCHES_STACK && enters_scheduler(table, &function));
    if (flags & (FLAG_OUTERMOST | FLAG_SWITCHES_STACK)) {
        /* Past a switch of stacks only the frame pointer leads on. */
        row.rule = FRAME_POINTER_RULE;
        emit(table, row);
        return;
    }

    uint64_t offset = table->header.pc_values + function.frame_sizes;
    int64_t size = -1;
    for (uint32_t change;
         row.start < MIN(end, table->end) && (change = read_varint(table, &offset)) != 0;
         row.start = row.end) {
        size += change & 1 ? ~(int64_t)(change >> 1) : change >> 1;
        row.end =
            row.start + (uint64_t)read_varint(table, &offset) * table->header.instruction_size;
        if (size < 0 || size > INT32_MAX / 2)
            return;
        row.rule = rule_for_frame((int32_t)size);
        emit(table, row);
    }
}

static bool open_table(struct table *table)
{
    struct image *image = table->image;
    struct header *header = &table->header;
    if (image->go_table == 0 || !read_table(table, 0, header, sizeof *header) ||
        (header->magic != MAGIC_1_18 && header->magic != MAGIC_1_20))
        return false;
    return image->go_module == 0 ||
           image_read(image, image->go_module + MODULE_TEXT_START, &header->text_start, WORD);
}

void go_list_functions(struct image *image, GArray *functions)
{
    struct table table = {.image = image};
    if (!open_table(&table))
        return;
    /* One more entry than there are functions gives the last one's end. */
    const struct header *header = &table.header;
    struct index_entry entry;
    for (uint64_t i = 0;
         i <= header->function_count &&
         read_table(&table, header->functions + i * sizeof entry, &entry, sizeof entry);
         i++) {
        image->go_end = header->text_start + entry.start;
        const struct image_function function = {(int32_t)(image->go_end - image->index_base),
                                                (int32_t)entry.function};
        if (i == 0)
            image->go_start = image->go_end;
        if (i < header->function_count)
            g_array_append_val(functions, function);
    }
}

void go_decode_function(struct image *image, size_t index, uint64_t start, uint64_t end,
                        decoded_row_callback *callback, void *context)
{
    struct table table = {image, .start = start, .end = end, .callback = callback,
                          .context = context};
    if (open_table(&table))
        decode_one(&table, (uint32_t)image->functions[index].entry,
                   image_function_start(image, index),
                   MIN(image_function_end(image, index), image->go_end));
}
