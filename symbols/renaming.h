/* Names recordings after they were written. */
#pragma once

#include "symbols/naming.h"

struct rename_result {
    size_t addresses;    /* All that have names. */
    size_t improved;     /* Those whose names now say more. */
    GPtrArray *problems; /* Messages about modules that could not be named; unref it. */
};

/*
 * Looks up every address of a recording again, also in `debug_paths` (as for symbols_open()), and
 * replaces the file in one step. A name is never replaced by one that says less. For a directory,
 * the names go into its shared file, and the recordings are left as they are.
 */
bool recording_name_again(const char *path, const char *const *debug_paths,
                          struct rename_result *result, GError **error);

/* Stores in a directory's shared file the names that its recordings lack. Skips damaged ones. It
 * prints why any module got no names, since that file cannot keep the reasons. */
bool recording_name_directory(const char *directory, GError **error);
