/* Prints rows of JSON as a table. */
#pragma once

#include "base/json.h"

enum column_format {
    COLUMN_TEXT,
    COLUMN_NOTE, /* Text that may be shortened to fit the terminal. */
    COLUMN_COUNT,
    COLUMN_SECONDS,
    COLUMN_PERCENT,
    COLUMN_MARGIN, /* Percentage points either way. */
    COLUMN_DECIMAL,
    COLUMN_YES_NO,
};

struct json_column {
    const char *heading;
    const char *key; /* NULL ends a list of columns. */
    enum column_format format;
};

/*
 * Prints a line for each object in the array `rows`, under headings. `columns` ends with one whose
 * key is NULL. A column in which no row has a value is left out.
 */
void json_table_print(const json_t *rows, const struct json_column *columns, FILE *out);
