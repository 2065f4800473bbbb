/* Parsers for the arguments of options. On bad input they end the program through argp_error(). */
#pragma once

#include <argp.h>
#include <stdint.h>

/* A whole number, where 0 means all. */
uint32_t argument_count(const struct argp_state *state, const char *option, const char *text);

/* From 0 to `most`, with or without a percent sign. */
double argument_percent(const struct argp_state *state, const char *option, const char *text,
                        double most);
