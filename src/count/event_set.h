/* PAPI's event sets, for the benchmarks that measure PAPI itself. Call papi_open() first. */
#pragma once

#include <stdbool.h>

/* An empty set of the CPU's, or PAPI_NULL. */
int event_set_new(bool multiplexed);

/* Stops it first if need be. */
void event_set_free(int set);
