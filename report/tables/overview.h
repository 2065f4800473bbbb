/* What was measured, what was missed, and what it cost. */
#pragma once

#include "report/rows/row.h"

/* The members are listed in prof-sample-report(1). */
json_t *overview_build(const struct profile *profile);

/* Prints the result of overview_build() as labelled lines. */
void overview_print(const struct profile *profile, const json_t *overview, FILE *out);

/* A remainder's key in an event's "remainders"; NULL for any other marker. */
const char *overview_remainder_key(enum marker marker);

/* One more line in the same style, wrapped to the terminal. */
void overview_print_line(FILE *out, const char *label, const char *text);

/* Only the label of such a line, for text that must not be wrapped. */
void overview_print_label(FILE *out, const char *label);

/* What each part of the overhead is called in JSON, and on the screen. */
extern const struct overhead_name {
    const char *key, *label;
} OVERHEAD_NAMES[OVERHEAD_PART_COUNT];
