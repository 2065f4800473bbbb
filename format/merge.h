/*
 * Joins recordings into one, in which they share stacks and names. Each run keeps its threads,
 * totals and region times, and its samples summed by stack and fields; only their times are
 * dropped. So a merged file merges again, and any order or grouping gives the same figures.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "format/catalog.h"

struct merge {
    catalog_namer *namer; /* For locations that no input names. May be NULL. */
    /* Called after each input, by one thread at a time. May be NULL. */
    void (*progress)(size_t done, size_t count);
    /* Results. */
    GPtrArray *warnings; /* Gets a message for each input that is left out or incomplete. */
    size_t runs;
};

/* `arguments` is as for inputs_list(). Fails, and leaves no output, if none can be read. */
bool merge_recordings(const char *output_path, const char *const *arguments, struct merge *merge,
                      GError **error);
