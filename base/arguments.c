#include "base/arguments.h"

#include "base/quantity.h"

uint32_t argument_number(const struct argp_state *state, const char *option, const char *text,
                         uint32_t least, uint32_t most)
{
    uint64_t number = 0;
    if (!quantity_parse_count(text, &number) || number < least || number > most)
        argp_error(state, "%s takes a whole number from %u to %u, not '%s'", option, least, most,
                   text);
    return (uint32_t)number;
}

uint32_t argument_limit(const struct argp_state *state, const char *option, const char *text)
{
    uint64_t number = 0;
    if (!quantity_parse_count(text, &number) || number > UINT32_MAX)
        argp_error(state, "%s takes a whole number, or 0 for all", option);
    return (uint32_t)number;
}

double argument_percent(const struct argp_state *state, const char *option, const char *text,
                        double least, double most)
{
    double percent = 0;
    if (!quantity_parse_percent(text, &percent) || percent < least || percent > most)
        argp_error(state, "%s takes a percentage from %g to %g, not '%s'", option, least, most,
                   text);
    return percent;
}
