/* The events that have a name here, and what a trial shows of each. */
#pragma once

#include "base/json.h"

/*
 * An array with the "name", "kind" and "description" of each event whose name or description holds
 * any of `words`, in any letter case. With no words: every event, but without unit masks.
 */
json_t *catalog_search(char *const *words);

/*
 * Adds "status" ("counts", "silent" if it opens and counted nothing, or "unavailable"), "counts",
 * "derived", "derived_from", "trial_count" and "reason".
 */
void catalog_try_counting(json_t *event);

/* After that, adds "overflows" and "sources": those through which it interrupted. */
void catalog_try_sampling(json_t *event);
