/* The first event's weight on each line of some functions, of a profile loaded `with_lines`. */
#pragma once

#include <stdio.h>

#include "report/annotate/sources.h"
#include "report/profile/sums.h"

struct annotated_line {
    const struct profile_frame *frame; /* Its file and line; the line is 0 if unknown. */
    struct sums sums;
};

struct annotated_function {
    const struct profile_function *function;
    struct sums sums;
    GArray *lines; /* struct annotated_line, by file and then line. */
};

/*
 * Returns an array of struct annotated_function, heaviest first: one for each function f with
 * matches[f] that is code and has weight. It points into `profile`. Free it with g_array_unref().
 */
GArray *annotation_make(const struct profile *profile, const bool *matches);

/* Prints such an array, with `context` lines of source around each line that has weight. */
void annotation_print(const struct profile *profile, const GArray *functions,
                      struct sources *sources, uint32_t context, FILE *out);

/* Prints only the lines that have weight, as JSON. */
void annotation_print_json(const struct profile *profile, const GArray *functions,
                           struct sources *sources, FILE *out);
