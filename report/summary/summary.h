/* The screen that follows a run. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/*
 * Prints one screen about the recording that a run has just made, ending in the commands to type
 * next. `path` comes from writer_readable_path().
 */
bool summary_print_file(const char *path, FILE *out, GError **error);

/*
 * `path` as an argument of such a command, quoted for a shell and after a space; "" for the default
 * recording. Free it with g_free().
 */
char *summary_path_argument(const char *path);
