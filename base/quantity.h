/*
 * Parses numbers with units, as people type them: any letter case, fractions, an optional space.
 * Each returns false for text that is malformed, negative, or 2^63 or more.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "2000000", "2e6", "2M", "1.5k". The result must be a whole number. */
bool quantity_parse_count(const char *text, uint64_t *count);

/* "250us", "1.5ms", "2s", "3min", "1h"; a bare number is in units of `bare_ns`. */
bool quantity_parse_time(const char *text, uint64_t bare_ns, uint64_t *ns);

/* "1000", "4k", "99Hz", "10 kHz", "0.5". */
bool quantity_parse_rate(const char *text, double *hertz);

/* "2", "0.5%", "8 %". */
bool quantity_parse_percent(const char *text, double *percent);
