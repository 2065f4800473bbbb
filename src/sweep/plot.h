#pragma once

#include "base/json.h"

/* An SVG of overhead and throttle against the threshold, for a result of `bench throttle`. */
char *plot_throttle(const json_t *result);
