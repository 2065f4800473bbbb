/*
 * Joins recordings into one, in which they share stacks and names. Each run keeps its threads,
 * totals and region times, and its samples summed by stack and fields; only their times are
 * dropped. So a merged file merges again, and any order or grouping gives the same figures.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "format/catalog.h"

/* The options and results of a merge. The caller makes `warnings`, and sets `runs` to 0. */
struct merge {
    catalog_namer *namer; /* For locations that no input names. May be NULL. */
    /* Called after each input, by one thread at a time. May be NULL. */
    void (*progress)(size_t done, size_t count);
    /* Results. */
    GPtrArray *warnings; /* Gets messages, to g_free(), such as of inputs that were left out. */
    size_t runs;         /* How many were written. */
};

/*
 * Opens `output_path` as recording_file_open() does. `arguments` is as for inputs_list(). An input
 * that cannot be read is only a warning; if none can be, it fails and leaves no output.
 */
bool merge_recordings(const char *output_path, const char *const *arguments, struct merge *merge,
                      GError **error);
