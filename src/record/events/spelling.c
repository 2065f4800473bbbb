#include "src/record/events/spelling.h"

#include <string.h>

enum {
    MOST_SUGGESTIONS = 4
};

static char fold(char letter)
{
    return (char)(letter == '_' ? '-' : g_ascii_tolower(letter));
}

size_t spelling_distance(const char *left, const char *right)
{
    const size_t length = strlen(right);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *left != '\0'; left++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replacing = diagonal + (fold(*left) != fold(right[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replacing, 1 + MIN(row[j], row[j - 1]));
        }
    }
    return row[length];
}

/* A name may be typed without its "PAPI_" or "pmu::", or be a part of the real one. */
static size_t nearness(const char *typed, const char *name)
{
    const char *bare = g_str_has_prefix(name, "PAPI_") ? name + strlen("PAPI_")
                       : strstr(name, "::") != NULL    ? strstr(name, "::") + 2
                                                       : name;
    const size_t best = MIN(spelling_distance(typed, name), spelling_distance(typed, bare) + 1);
    return strlen(typed) > 2 && strcasestr(name, typed) != NULL ? MIN(best, 2) : best;
}

char *spelling_suggest(const char *typed, const GPtrArray *names)
{
    GString *near = g_string_new(NULL);
    size_t suggested = 0;
    for (size_t wanted = 0; wanted <= 1 + strlen(typed) / 4 && suggested == 0; wanted++)
        for (guint i = 0; i < names->len && suggested < MOST_SUGGESTIONS; i++)
            if (nearness(typed, names->pdata[i]) == wanted &&
                strcasestr(near->str, names->pdata[i]) == NULL)
                g_string_append_printf(near, "%s%s", suggested++ == 0 ? "Did you mean " : " or ",
                                       (const char *)names->pdata[i]);
    return g_string_free(g_string_append(near, suggested != 0 ? "? " : ""), FALSE);
}
