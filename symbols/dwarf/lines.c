#include "symbols/dwarf/lines.h"

#include <dwarf.h>

#include "base/ranges.h"
#include "base/text.h"

enum {
    ROWS_PER_STRETCH = 64
};

struct line_path {
    const char *name; /* NULL if unreadable. */
    uint64_t directory;
    const char *whole; /* With its directories. Made on first use. */
};

/* The registers of the line program that matter here, and its next instruction. */
struct line_state {
    struct cursor program;
    uint64_t address;
    uint32_t file;
    uint32_t line;
    bool ends_sequence;
};

struct lines {
    const char *unit_directory;
    GStringChunk *strings;
    GArray *directories; /* struct line_path */
    GArray *files;       /* struct line_path */

    struct cursor program;
    struct cursor operand_counts;
    uint8_t instruction_size;
    uint8_t opcode_base;
    struct {
        uint32_t address, line;
    } special_steps[256];

    GArray *stretch_rows;    /* struct line_state: each stretch's first row. */
    struct ranges stretches; /* Values index `stretch_rows`. */
};

/* Reads one field of a directory or file entry: a string, or else a number. */
static const char *read_field(struct cursor *header, uint64_t form, struct sections *sections,
                              size_t offset_size, uint64_t *number)
{
    switch (form) {
    case DW_FORM_string:
        return cursor_get_string(header);
    case DW_FORM_strp:
    case DW_FORM_line_strp: {
        struct cursor text = cursor_from(
            sections_whole(sections, form == DW_FORM_strp ? SECTION_STR : SECTION_LINE_STR),
            cursor_get_fixed(header, offset_size));
        return cursor_get_string(&text);
    }
    case DW_FORM_udata:
        *number = cursor_get(header);
        return NULL;
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
        *number =
            cursor_get_fixed(header, form == DW_FORM_data1 ? 1 : 2u << (form - DW_FORM_data2));
        return NULL;
    case DW_FORM_data16:
        cursor_take(header, 16);
        return NULL;
    case DW_FORM_block:
        cursor_get_column(header);
        return NULL;
    default: /* Its size is unknown, so nothing after it can be read. */
        cursor_fail(header);
        return NULL;
    }
}

static void read_paths_v5(struct cursor *header, struct sections *sections, size_t offset_size,
                          GArray *paths)
{
    struct {
        uint64_t content, form;
    } fields[UINT8_MAX];
    const size_t field_count = cursor_get_fixed(header, 1);
    for (size_t i = 0; i < field_count; i++) {
        fields[i].content = cursor_get(header);
        fields[i].form = cursor_get(header);
    }
    uint64_t count = cursor_get(header);
    for (; count && field_count && !header->failed; count--) {
        struct line_path path = {0};
        for (size_t i = 0; i < field_count; i++) {
            uint64_t number = 0;
            const char *text = read_field(header, fields[i].form, sections, offset_size, &number);
            if (fields[i].content == DW_LNCT_path)
                path.name = text;
            else if (fields[i].content == DW_LNCT_directory_index)
                path.directory = number;
        }
        g_array_append_val(paths, path);
    }
}

/* Before version 5 both lists count from 1, and end at an empty name. */
static void read_paths_v4(struct cursor *header, bool are_files, GArray *paths)
{
    struct line_path path = {0};
    g_array_append_val(paths, path);
    while (*(path.name = cursor_get_string(header))) {
        if (are_files) {
            path.directory = cursor_get(header);
            cursor_get(header); /* Its time, */
            cursor_get(header); /* and its size. */
        }
        g_array_append_val(paths, path);
    }
}

static void read_header(struct lines *lines, struct sections *sections, struct cursor whole)
{
    size_t offset_size;
    struct cursor table = sections_take_contribution(&whole, &offset_size);
    const uint64_t version = cursor_get_fixed(&table, 2);
    if (version < 2 || version > 5)
        return;
    cursor_take(&table, version >= 5 ? 2 : 0); /* The sizes of an address and a segment. */
    struct cursor header = cursor_take(&table, cursor_get_fixed(&table, offset_size));
    lines->instruction_size = (uint8_t)cursor_get_fixed(&header, 1);
    cursor_take(&header, version >= 4 ? 2 : 1); /* Operations per instruction, and is_stmt. */
    const int8_t line_base = (int8_t)cursor_get_fixed(&header, 1);
    const uint32_t line_range = (uint32_t)cursor_get_fixed(&header, 1);
    lines->opcode_base = (uint8_t)cursor_get_fixed(&header, 1);
    lines->operand_counts = cursor_take(&header, lines->opcode_base - UINT64_C(1));
    if (header.failed || !line_range)
        return;
    for (uint32_t opcode = lines->opcode_base; opcode <= UINT8_MAX; opcode++) {
        const uint32_t step = opcode - lines->opcode_base;
        lines->special_steps[opcode].address = step / line_range * lines->instruction_size;
        lines->special_steps[opcode].line = (uint32_t)line_base + step % line_range;
    }
    if (version >= 5) {
        read_paths_v5(&header, sections, offset_size, lines->directories);
        read_paths_v5(&header, sections, offset_size, lines->files);
    } else {
        read_paths_v4(&header, false, lines->directories);
        read_paths_v4(&header, true, lines->files);
    }
    lines->program = table;
}

struct lines *lines_open(struct sections *sections, uint64_t offset, const char *directory,
                         GStringChunk *strings)
{
    struct lines *lines = g_new0(struct lines, 1);
    lines->unit_directory = directory;
    lines->strings = strings;
    lines->directories = g_array_new(false, false, sizeof(struct line_path));
    lines->files = g_array_new(false, false, sizeof(struct line_path));
    lines->stretch_rows = g_array_new(false, false, sizeof(struct line_state));
    read_header(lines, sections, sections_contribution(sections, SECTION_LINE, offset));
    return lines;
}

static void prepend_directory(GString *path, const char *directory)
{
    if (path->str[0] != '/' && directory && *directory)
        g_string_prepend(g_string_prepend_c(path, '/'), directory);
}

const char *lines_file(struct lines *lines, uint64_t number)
{
    if (number >= lines->files->len)
        return NULL;
    struct line_path *file = &g_array_index(lines->files, struct line_path, number);
    if (file->whole || !file->name || !*file->name)
        return file->whole;
    g_autoptr(GString) path = g_string_new(file->name);
    const char *directory = NULL;
    if (file->directory < lines->directories->len)
        directory = g_array_index(lines->directories, struct line_path, file->directory).name;
    prepend_directory(path, directory);
    if (file->directory || !directory) /* Directory 0 is the unit's own. */
        prepend_directory(path, lines->unit_directory);

    /* One spelling for each file, however its units reached it. */
    const bool is_relative = path->str[0] != '/';
    g_autofree char *tidy = text_tidy_path(path->str);
    const char *whole = g_str_has_prefix(path->str, "../") ? path->str : tidy + is_relative;
    return file->whole = g_string_chunk_insert_const(lines->strings, whole);
}

/* Runs the program until it makes a row. False at its end. */
static inline bool next_row(const struct lines *lines, struct line_state *state)
{
    if (state->ends_sequence)
        *state = (struct line_state){.program = state->program, .file = 1, .line = 1};
    struct cursor *program = &state->program;
    while (cursor_left(program)) {
        const uint64_t opcode = cursor_get_fixed(program, 1);
        if (opcode >= lines->opcode_base) {
            state->address += lines->special_steps[opcode].address;
            state->line += lines->special_steps[opcode].line;
            return true;
        }
        switch (opcode) {
        case 0: {
            struct cursor extended = cursor_get_column(program);
            const uint64_t kind = cursor_get_fixed(&extended, 1);
            if (kind == DW_LNE_end_sequence)
                return state->ends_sequence = true;
            if (kind == DW_LNE_set_address)
                state->address = cursor_get_fixed(&extended, cursor_left(&extended));
            break;
        }
        case DW_LNS_copy:
            return true;
        case DW_LNS_advance_pc:
            state->address += cursor_get(program) * lines->instruction_size;
            break;
        case DW_LNS_advance_line:
            state->line += (uint32_t)cursor_get_signed(program);
            break;
        case DW_LNS_set_file:
            state->file = (uint32_t)cursor_get(program);
            break;
        case DW_LNS_const_add_pc:
            state->address += lines->special_steps[UINT8_MAX].address;
            break;
        case DW_LNS_fixed_advance_pc:
            state->address += cursor_get_fixed(program, 2);
            break;
        default:
            for (uint8_t count = lines->operand_counts.at[opcode - 1]; count; count--)
                cursor_get(program);
        }
    }
    return false;
}

/*
 * Runs the whole program once, and saves its state at the start of each stretch of up to
 * ROWS_PER_STRETCH rows. A lookup resumes from the state whose stretch covers the address.
 */
static void index_stretches(struct lines *lines)
{
    struct line_state row = {.program = lines->program, .ends_sequence = true};
    while (next_row(lines, &row)) {
        /* The linker moves the code that it drops to address 0. */
        const bool is_dropped = row.address == 0;
        for (bool more = true; more && !row.ends_sequence;) {
            const struct line_state first = row;
            for (int i = 0; i < ROWS_PER_STRETCH && more && !row.ends_sequence; i++)
                more = next_row(lines, &row);
            if (is_dropped)
                continue;
            ranges_add(&lines->stretches, first.address, row.address, lines->stretch_rows->len);
            g_array_append_val(lines->stretch_rows, first);
        }
    }
    ranges_sort(&lines->stretches);
}

/* Sets *row to the first of the stretch that covers `address`, or returns false. */
static bool find_stretch(struct lines *lines, uint64_t address, struct line_state *row)
{
    if (!lines->stretches.sorted)
        index_stretches(lines);
    const struct range *stretch = ranges_find(&lines->stretches, address);
    if (stretch)
        *row = g_array_index(lines->stretch_rows, struct line_state, stretch->value);
    return stretch;
}

uint32_t lines_at_entry(struct lines *lines, uint64_t entry)
{
    /* The rows at one address may begin in the stretch before. */
    const uint64_t covered[] = {entry - 1, entry};
    for (size_t i = 0; i < G_N_ELEMENTS(covered); i++) {
        struct line_state row;
        bool has_row = find_stretch(lines, covered[i], &row);
        while (has_row && row.address < entry && !row.ends_sequence)
            has_row = next_row(lines, &row);
        if (has_row && row.address == entry && !row.ends_sequence)
            return row.line;
    }
    return 0;
}

void lines_find(struct lines *lines, uint64_t address, const char **file, uint32_t *line)
{
    struct line_state row;
    if (!find_stretch(lines, address, &row))
        return;
    uint32_t file_number;
    do {
        file_number = row.file;
        *line = row.line;
    } while (next_row(lines, &row) && row.address <= address);
    *file = lines_file(lines, file_number);
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    g_array_unref(lines->directories);
    g_array_unref(lines->files);
    g_array_unref(lines->stretch_rows);
    ranges_clear(&lines->stretches);
    g_free(lines);
}
