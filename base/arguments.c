#include "base/arguments.h"

#include <glib.h>

uint32_t argument_count(const struct argp_state *state, const char *option, const char *text)
{
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &count, NULL))
        argp_error(state, "%s takes a whole number, or 0 for all", option);
    return (uint32_t)count;
}

double argument_percent(const struct argp_state *state, const char *option, const char *text,
                        double most)
{
    char *end;
    const double percent = g_ascii_strtod(text, &end);
    if (end == text || end[*end == '%'] != '\0' || !(percent >= 0 && percent <= most))
        argp_error(state, "%s takes a number from 0 to %g", option, most);
    return percent;
}
