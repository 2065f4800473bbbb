/* The figures that follow from two counts, such as instructions per cycle. */
#pragma once

#include "base/json.h"

/*
 * `events` are the rows of `stat`. Returns an array with the "name", "value", "numerator" and
 * "denominator" of each ratio for which both were counted, and in the same code.
 */
json_t *ratios_derive(const json_t *events);
