#include "base/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    GAP = 2,
    LEAST_NAME_WIDTH = 12,
    READABLE_NAME_WIDTH = 20
};

struct column {
    enum table_column_kind kind;
    size_t width;
    bool is_optional;
    bool is_hidden;
};

struct table {
    GArray *columns;
    GPtrArray *cells; /* The headings, then the rows. */
    GStringChunk *texts;
    bool has_headings;
    size_t width_limit;
};

size_t terminal_width(FILE *out)
{
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0)
        return 0;
    const char *columns = getenv("COLUMNS");
    guint64 width;
    if (columns != NULL && g_ascii_string_to_unsigned(columns, 10, 1, 10000, &width, NULL))
        return width;
    return size.ws_col > 0 ? size.ws_col : 80;
}

bool terminal_has_colour(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(out)) && (no_colour == NULL || *no_colour == '\0') &&
           g_strcmp0(getenv("TERM"), "dumb") != 0;
}

static size_t character_width(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return 1;
    const gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

struct table *table_new(void)
{
    struct table *table = g_new0(struct table, 1);
    table->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    table->cells = g_ptr_array_new();
    table->texts = g_string_chunk_new(4096);
    return table;
}

void table_free(struct table *table)
{
    g_array_unref(table->columns);
    g_ptr_array_unref(table->cells);
    g_string_chunk_free(table->texts);
    g_free(table);
}

void table_column(struct table *table, enum table_column_kind kind, const char *heading)
{
    const struct column column = {.kind = kind};
    g_array_append_val(table->columns, column);
    table->has_headings |= *heading != '\0';
    table_cell_take(table, g_strdup(heading));
}

void table_make_optional(struct table *table)
{
    g_array_index(table->columns, struct column, table->columns->len - 1).is_optional = true;
}

void table_cell_take(struct table *table, char *text)
{
    g_autofree char *cell = text_printable(text);
    g_free(text);
    struct column *column =
        &g_array_index(table->columns, struct column, table->cells->len % table->columns->len);
    column->width = MAX(column->width, text_width(cell));
    g_ptr_array_add(table->cells, g_string_chunk_insert(table->texts, cell));
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    table_cell_take(table, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool table_has_rows(const struct table *table)
{
    return table->cells->len > table->columns->len;
}

void table_limit_width(struct table *table, size_t width)
{
    table->width_limit = width;
}

static size_t needed_width(const struct column *column)
{
    const size_t enough = column->kind == TABLE_NAME ? READABLE_NAME_WIDTH : LEAST_NAME_WIDTH;
    return column->kind >= TABLE_NAME ? MIN(column->width, enough) : column->width;
}

static void hide_optional(struct column *columns, size_t count, size_t limit)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += needed_width(&columns[i]) + GAP;
    for (size_t i = count; i-- > 0 && total > limit + GAP;) {
        if (columns[i].is_optional) {
            total -= needed_width(&columns[i]) + GAP;
            columns[i].is_hidden = true;
            columns[i].width = 0;
        }
    }
}

/*
 * Narrows the table to `limit`. It first hides optional columns, then takes one character at a time
 * from the widest column that may be shortened. A note's width counts double, so notes shrink
 * first.
 */
static void fit(struct column *columns, size_t count, size_t limit)
{
    hide_optional(columns, count, limit);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (columns[i].kind >= TABLE_NAME)
            columns[i].width = MIN(columns[i].width, MAX(limit, LEAST_NAME_WIDTH));
        total += columns[i].is_hidden ? 0 : columns[i].width + GAP;
    }
    for (; total > limit + GAP; total--) {
        struct column *widest = NULL;
        size_t most = 0;
        for (struct column *column = columns; column < columns + count; column++) {
            const size_t weighted_width = column->width * (column->kind >= TABLE_NOTE ? 2 : 1);
            if (column->kind >= TABLE_NAME && column->width > LEAST_NAME_WIDTH &&
                weighted_width > most) {
                widest = column;
                most = weighted_width;
            }
        }
        if (widest == NULL)
            return;
        widest->width--;
    }
}

/*
 * Appends `text`, cut in the middle if it is wider than `limit`, and returns the width appended.
 * The end of a qualified name or a path says most, so two thirds of what is kept come from there.
 */
static size_t append_within(GString *line, const char *text, size_t limit)
{
    static const char ellipsis[] = "..";
    size_t width = text_width(text);
    if (width > limit) {
        const size_t room = limit - strlen(ellipsis);
        const size_t indent = MIN(strspn(text, " "), room / 2);
        const char *cut = text;
        for (size_t head = 0; head + character_width(cut) <= indent + (room - indent) / 3;
             cut = g_utf8_next_char(cut))
            head += character_width(cut);
        g_string_append(g_string_append_len(line, text, cut - text), ellipsis);
        for (text = cut, width += strlen(ellipsis); width > limit; text = g_utf8_next_char(text))
            width -= character_width(text);
    }
    g_string_append(line, text);
    return width;
}

/*
 * Drops items from the end of `list` until it fits. A cut through the middle would join the start
 * of one item to the end of another.
 */
static char *whole_items(const char *list, size_t limit)
{
    char *kept = g_strdup(list);
    for (char *comma; text_width(kept) > limit && (comma = g_strrstr(kept, ", ")) != NULL;)
        *comma = '\0';
    return kept;
}

static void print_row(FILE *out, const struct column *columns, size_t count, char *const *cells,
                      const char *style, const char *note_style)
{
    g_autoptr(GString) line = g_string_new(NULL);
    /* Spaces are written only before text, so that no line ends in them. */
    size_t pending_spaces = 0;
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &columns[i];
        if (column->is_hidden)
            continue;
        if (*cells[i] == '\0') {
            pending_spaces += column->width + GAP;
            continue;
        }
        const char *cell_style = column->kind >= TABLE_NOTE ? note_style : style;
        const size_t before =
            column->kind == TABLE_RIGHT ? column->width - text_width(cells[i]) : 0;
        g_string_append_printf(line, "%*s%s", (int)(pending_spaces + before), "", cell_style);
        g_autofree char *items =
            column->kind == TABLE_LIST ? whole_items(cells[i], column->width) : NULL;
        pending_spaces =
            column->width - before - append_within(line, items ?: cells[i], column->width) + GAP;
        if (*cell_style != '\0')
            g_string_append(line, "\033[m");
    }
    fprintf(out, "%s\n", line->str);
}

void table_print(const struct table *table, FILE *out)
{
    const size_t count = table->columns->len;
    g_autofree struct column *columns = memory_copy(table->columns->data, count * sizeof *columns);
    const size_t terminal = terminal_width(out);
    if (terminal > 0 || table->width_limit > 0)
        fit(columns, count, terminal > 0 ? terminal : table->width_limit);

    const bool has_colour = terminal_has_colour(out);
    const char *bold = has_colour ? "\033[1m" : "", *dim = has_colour ? "\033[2m" : "";
    char *const *cells = (char *const *)table->cells->pdata;
    if (table->has_headings)
        print_row(out, columns, count, cells, bold, bold);
    for (size_t first = count; first + count <= table->cells->len; first += count)
        print_row(out, columns, count, cells + first, "", dim);

    g_autoptr(GString) hidden = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (columns[i].is_hidden && *cells[i] != '\0' && strstr(hidden->str, cells[i]) == NULL)
            g_string_append_printf(hidden, "%s%s", hidden->len > 0 ? ", " : "", cells[i]);
    if (hidden->len > 0)
        fprintf(out, "(no room for: %s)\n", hidden->str);
}
