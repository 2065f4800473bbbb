/* Lists the events that have a name on this machine, and tries each, for `prof-sample events`. */
#pragma once

#include "base/json.h"

/*
 * Returns a new array with the "name", "kind" and "description" of each event that matches any of
 * `words`, which end with NULL. A word matches, in any letter case, the kind or part of the name or
 * description. With no words it gives every event, but no unit masks or aliases.
 */
json_t *event_catalog_search(char *const *words);

/*
 * Counts one element of that array over a short workload. Adds to it "status" ("counts", "silent"
 * if it opens and counted nothing, or "unavailable"), "counts", "derived", "derived_from",
 * "trial_count" and "reason".
 */
void event_catalog_try_counting(json_t *event);

/* After that, adds "overflows" and "sources": those through which it interrupted. */
void event_catalog_try_sampling(json_t *event);
