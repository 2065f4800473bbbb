#include "base/json.h"

#include <math.h>

#include "base/text.h"

json_t *row_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void row_set(json_t *row, const char *key, json_t *value)
{
    json_object_set_new_nocheck(row, key, value);
}

void row_set_count(json_t *row, const char *key, uint64_t count)
{
    row_set(row, key, json_integer((json_int_t)MIN(count, INT64_MAX)));
}

void row_set_seconds(json_t *row, const char *key, uint64_t ns)
{
    row_set(row, key, json_real((double)ns / 1e9));
}

void row_set_text(json_t *row, const char *key, const char *text)
{
    row_set(row, key, text != NULL ? json_string(text) : json_null());
}

double row_get(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

uint64_t row_count(const json_t *row, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(row, key));
}

const char *row_text(const json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    return text != NULL ? text : "";
}

void row_take_text(json_t *row, const char *key, char *text)
{
    g_autofree char *printable = text != NULL ? text_printable(text) : NULL;
    row_set_text(row, key, printable);
    g_free(text);
}

void row_set_number(json_t *row, const char *key, double value)
{
    row_set(row, key, row_number(value));
}

/* More digits would show only the rounding of binary fractions. */
static const size_t PRECISION = JSON_REAL_PRECISION(12);

void print_json(const json_t *document, FILE *out)
{
    json_dumpf(document, out, JSON_INDENT(2) | PRECISION);
    fputc('\n', out);
}

void print_json_members(const json_t *object, FILE *out)
{
    json_dumpf(object, out, JSON_EMBED | JSON_INDENT(2) | PRECISION);
}

void print_json_inline(const json_t *value, FILE *out)
{
    /* Jansson would write each token by itself, which is slow for millions of rows. */
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | PRECISION);
    fputs(text, out);
}
