#include "base/json_table.h"

#include <math.h>

#include "base/table.h"
#include "base/text.h"

static char *format_cell(const json_t *value, enum column_format format)
{
    const double number = json_number_value(value);
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (value == NULL || json_is_null(value))
        return g_strdup(format <= COLUMN_NOTE || format == COLUMN_MARGIN ? "" : "-");
    switch (format) {
    case COLUMN_SECONDS:
        return text_seconds(number);
    case COLUMN_PERCENT:
        return g_strdup_printf("%.1f%%", fabs(number) < 0.05 ? 0 : number);
    case COLUMN_MARGIN:
        return g_strdup_printf("+-%.1f", number);
    case COLUMN_DECIMAL:
        return g_strdup_printf("%.3f", number);
    case COLUMN_YES_NO:
        return g_strdup(json_is_true(value) ? "yes" : "no");
    default:
        return text_count(number);
    }
}

static bool has_values(const json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *value = json_object_get(json_array_get(rows, i), key);
        if (value != NULL && !json_is_null(value))
            return true;
    }
    return false;
}

void json_table_print(const json_t *rows, const struct json_column *columns, FILE *out)
{
    g_autoptr(Table) table = table_new();
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof *columns);
    for (; columns->key != NULL; columns++) {
        if (!has_values(rows, columns->key))
            continue;
        const bool is_left = columns->format == COLUMN_TEXT || columns->format == COLUMN_MARGIN;
        table_column(table,
                     columns->format == COLUMN_NOTE ? TABLE_NOTE
                     : is_left                      ? TABLE_LEFT
                                                    : TABLE_RIGHT,
                     columns->heading);
        g_array_append_vals(shown, columns, 1);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (guint j = 0; j < shown->len; j++) {
            const struct json_column *column = &g_array_index(shown, struct json_column, j);
            table_cell_take(
                table,
                format_cell(json_object_get(json_array_get(rows, i), column->key), column->format));
        }
    }
    if (shown->len != 0)
        table_print(table, out);
}
