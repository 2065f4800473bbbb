/*
 * Parsers for the arguments of options. Each takes argp's `state`, the `option` as a message should
 * name it, and the `text` that the user gave. On bad input they end the program by argp_error().
 */
#pragma once

#include <argp.h>
#include <stdint.h>

/* A whole number from `least` to `most`, in any form that quantity_parse_count() takes. */
uint32_t argument_number(const struct argp_state *state, const char *option, const char *text,
                         uint32_t least, uint32_t most);

/* A whole number, where 0 means no limit. */
uint32_t argument_limit(const struct argp_state *state, const char *option, const char *text);

/* A percentage from `least` to `most`, with or without a percent sign. */
double argument_percent(const struct argp_state *state, const char *option, const char *text,
                        double least, double most);
