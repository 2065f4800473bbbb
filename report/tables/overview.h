/* What was measured, what was missed, and what it cost. */
#pragma once

#include "report/rows/row.h"

/* The members are listed in prof-sample-report(1). */
json_t *overview_build(const struct profile *profile);

void overview_print(const struct profile *profile, const json_t *overview, FILE *out);

/* A remainder's member in an event's "remainders". */
const char *overview_remainder_key(enum marker marker);

/* One more line in the same style, wrapped to the terminal. */
void overview_print_line(FILE *out, const char *label, const char *text);

/* The start of one. */
void overview_print_label(FILE *out, const char *label);
