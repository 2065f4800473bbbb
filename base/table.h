/*
 * Prints aligned columns of text. On a terminal a table fits the width, by shortening names in the
 * middle, and uses bold and dim unless NO_COLOR is set. A pipe or a file gets plain text in full.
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

/* The table keeps its own copy of every heading and cell. Free it with table_free(). */
struct table *table_new(void);
void table_free(struct table *table);
typedef struct table Table; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Add all columns before any cell. If every heading is "", there is no line of headings. */
void table_column(struct table *table, enum table_column_kind kind, const char *heading);

/*
 * Lets the last column added be hidden if names would otherwise have too little room. The rightmost
 * optional column goes first, and a line under the table names those that were hidden.
 */
void table_make_optional(struct table *table);

/* Adds the next cell, row by row. Control characters are made harmless. */
void table_cell(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Likewise for a ready string, which it frees with g_free(). */
void table_cell_take(struct table *table, char *text);

bool table_has_rows(const struct table *table);

/* Fits the table to `width` even when the output is no terminal. */
void table_limit_width(struct table *table, size_t width);

/* Prints the headings and every complete row. The table must have a column. */
void table_print(const struct table *table, FILE *out);

/* COLUMNS or the terminal's width; 0 if `out` is no terminal. */
size_t terminal_width(FILE *out);

/* Whether `out` is a terminal, TERM is not "dumb", and NO_COLOR is unset or empty. */
bool terminal_has_colour(FILE *out);
