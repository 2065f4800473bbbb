/* Comparing event names as people mistype them. */
#pragma once

#include <glib.h>

/* Levenshtein's, blind to letter case and to the difference between '-' and '_'. */
size_t spelling_distance(const char *left, const char *right);

/* "Did you mean A or B? " with the nearest of `names`, or "" if none is near. To g_free(). */
char *spelling_suggest(const char *typed, const GPtrArray *names);
