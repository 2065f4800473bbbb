/*
 * Aligned columns of text. On a terminal a table fits the width, by shortening names in the
 * middle, and uses bold and dim unless NO_COLOR is set. Into a pipe goes plain text, whole.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum table_column_kind {
    TABLE_RIGHT, /* Numbers. */
    TABLE_LEFT,
    TABLE_NAME, /* Left, and may be shortened. */
    TABLE_NOTE, /* Likewise, but dim, and shortened sooner. */
    TABLE_LIST, /* A note of items between ", ", which loses its last items first. */
};

struct table;

struct table *table_new(void);
void table_free(struct table *table);
typedef struct table Table; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Add all columns before any cell. If every heading is "", there is no line of headings. */
void table_column(struct table *table, enum table_column_kind kind, const char *heading);

/* The last column added may be hidden where it leaves no room for names; the rightmost goes first.
 */
void table_make_optional(struct table *table);

/* Adds the next cell, row by row. Control characters are made harmless. */
void table_cell(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Likewise for a string that it then frees. */
void table_cell_take(struct table *table, char *text);

bool table_has_rows(const struct table *table);

/* Fits the table to `width` even when the output is no terminal. */
void table_limit_width(struct table *table, size_t width);

void table_print(const struct table *table, FILE *out);

/* COLUMNS or the terminal's width; 0 if `out` is no terminal. */
size_t terminal_width(FILE *out);

/* Whether escape sequences are welcome. */
bool terminal_has_colour(FILE *out);
