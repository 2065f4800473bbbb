/* Evaluates the formulas of PAPI's derived events. */
#pragma once

#include <stddef.h>

/*
 * `formula` is in postfix, as in "N0|N1|-|2|*|": Nk is terms[k], and # is `hertz`. NAN if it is
 * malformed or divides by zero.
 */
double formula_evaluate(const char *formula, const double *terms, size_t term_count, double hertz);
