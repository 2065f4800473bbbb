/* PAPI's event sets, for the benchmarks that measure PAPI itself. Call papi_open() first. */
#pragma once

#include <stdbool.h>

/* Returns an empty set of PAPI's CPU component, or PAPI_NULL on failure. */
int event_set_new(bool multiplexed);

/* Destroys the set, and stops it first if need be. */
void event_set_free(int set);
