#include "src/commands/common/sheet.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/quantity.h"
#include "base/text.h"

enum {
    OPTION_JSON = 0x300,
    OPTION_QUICK,
};

// NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type.
static error_t parse_option(int key, char *argument G_GNUC_UNUSED, struct argp_state *state)
{
    struct sheet_options *options = state->input;
    if (key != OPTION_JSON && key != OPTION_QUICK)
        return ARGP_ERR_UNKNOWN;
    *(key == OPTION_JSON ? &options->json : &options->quick) = true;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"quick", OPTION_QUICK, NULL, 0, "Take less time, and be less thorough.", 0},
    {"json", OPTION_JSON, NULL, 0, "Print JSON in place of tables.", 0},
    {0},
};
static const struct argp WITH_QUICK = {.options = OPTIONS, .parser = parse_option};
static const struct argp WITHOUT_QUICK = {.options = OPTIONS + 1, .parser = parse_option};
const struct argp_child SHEET_JSON[] = {{.argp = &WITHOUT_QUICK}, {0}};
const struct argp_child SHEET_JSON_AND_QUICK[] = {{.argp = &WITH_QUICK}, {0}};

struct sheet_options sheet_parse(int argc, char **argv, const struct argp_child *children,
                                 const char *summary)
{
    struct sheet_options options = {0};
    argp_parse(&(struct argp){.doc = summary, .children = children}, argc, argv, 0, NULL, &options);
    return options;
}

unsigned sheet_parse_number(const struct argp_state *state, const char *option, const char *text,
                            unsigned least, unsigned most)
{
    uint64_t number = 0;
    if (!quantity_parse_count(text, &number) || number < least || number > most)
        argp_error(state, "%s takes a whole number from %u to %u, not '%s'", option, least, most,
                   text);
    return (unsigned)number;
}

static char *format_cell(const json_t *value, enum sheet_format format)
{
    const double number = json_number_value(value);
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (value == NULL || json_is_null(value))
        return g_strdup(format <= SHEET_NOTE || format == SHEET_MARGIN ? "" : "-");
    switch (format) {
    case SHEET_SECONDS:
        return text_seconds(number);
    case SHEET_PERCENT:
        return g_strdup_printf("%.1f%%", fabs(number) < 0.05 ? 0 : number);
    case SHEET_MARGIN:
        return g_strdup_printf("+-%.1f", number);
    case SHEET_DECIMAL:
        return g_strdup_printf("%.3f", number);
    case SHEET_YES_NO:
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

void sheet_print(const json_t *rows, const struct sheet_column *columns, FILE *out)
{
    g_autoptr(Table) table = table_new();
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof *columns);
    for (; columns->key != NULL; columns++) {
        if (!has_values(rows, columns->key))
            continue;
        const bool is_left = columns->format == SHEET_TEXT || columns->format == SHEET_MARGIN;
        table_column(table,
                     columns->format == SHEET_NOTE ? TABLE_NOTE
                     : is_left                     ? TABLE_LEFT
                                                   : TABLE_RIGHT,
                     columns->heading);
        g_array_append_vals(shown, columns, 1);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (guint j = 0; j < shown->len; j++) {
            const struct sheet_column *column = &g_array_index(shown, struct sheet_column, j);
            table_cell_take(
                table,
                format_cell(json_object_get(json_array_get(rows, i), column->key), column->format));
        }
    }
    if (shown->len != 0)
        table_print(table, out);
}

void sheet_print_json(const json_t *result, FILE *out)
{
    json_dumpf(result, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', out);
}

void sheet_progress(double share, const char *what)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%3.0f%% %.60s\033[K", 100 * MIN(share, 1), what);
}

void sheet_progress_end(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

char *sheet_cause(const GError *error)
{
    const size_t length = strcspn(error->message, "\n");
    return g_strndup(error->message, length - (length != 0 && error->message[length - 1] == '.'));
}

char *sheet_remedy(const GError *error)
{
    const char *rest = strchr(error->message, '\n');
    return rest != NULL ? g_strdelimit(g_strdup(rest + 1), "\n", ' ') : NULL;
}

void sheet_take_text(json_t *row, const char *key, char *text)
{
    g_autofree char *printable = text != NULL ? text_printable(text) : NULL;
    row_set_text(row, key, printable);
    g_free(text);
}

void sheet_set(json_t *row, const char *key, double value)
{
    row_set(row, key, row_number(value));
}
