/* Draws the result of `bench throttle`. */
#pragma once

#include "base/json.h"

/*
 * Returns SVG text of overhead and throttling by threshold, from sweep_run(). Free it with
 * g_free().
 */
char *plot_throttle(const json_t *result);
