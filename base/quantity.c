#include "base/quantity.h"

#include <glib.h>
#include <math.h>

struct unit_suffix {
    const char *suffix;
    double scale;
};

/* Reads a number and one of `units`, a list that ends with a NULL suffix. */
static bool parse(const char *text, const struct unit_suffix *units, double *value)
{
    char *end;
    const double number = g_ascii_strtod(text, &end);
    g_autofree char *suffix = g_strstrip(g_strdup(end));
    for (; end != text && units->suffix != NULL; units++) {
        if (g_ascii_strcasecmp(suffix, units->suffix) == 0) {
            *value = number * units->scale;
            return *value >= 0 && *value < 0x1p63;
        }
    }
    return false;
}

bool quantity_parse_count(const char *text, uint64_t *count)
{
    static const struct unit_suffix units[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {0}};
    double value;
    if (!parse(text, units, &value) || fabs(value - round(value)) > 1e-4)
        return false;
    *count = (uint64_t)round(value);
    return true;
}

bool quantity_parse_time(const char *text, uint64_t bare_ns, uint64_t *ns)
{
    const struct unit_suffix units[] = {{"", (double)bare_ns}, {"ns", 1},     {"us", 1e3},
                                        {"µs", 1e3},           {"ms", 1e6},   {"s", 1e9},
                                        {"min", 60e9},         {"h", 3600e9}, {0}};
    double value;
    if (!parse(text, units, &value))
        return false;
    *ns = (uint64_t)round(value);
    return true;
}

bool quantity_parse_rate(const char *text, double *hertz)
{
    static const struct unit_suffix units[] = {{"", 1},    {"Hz", 1},    {"k", 1e3}, {"kHz", 1e3},
                                               {"M", 1e6}, {"MHz", 1e6}, {0}};
    return parse(text, units, hertz);
}

bool quantity_parse_percent(const char *text, double *percent)
{
    static const struct unit_suffix units[] = {{"", 1}, {"%", 1}, {0}};
    return parse(text, units, percent);
}
