/* The figures that follow from two counts, such as instructions per cycle. */
#pragma once

#include "base/json.h"

/*
 * `events` is an array of rows from series_describe(). Returns a new array with the "name",
 * "value", "numerator" and "denominator" of each ratio whose two events were counted, either both
 * with the kernel or both without.
 */
json_t *ratios_derive(const json_t *events);
