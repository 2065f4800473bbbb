/* The source files that a profile names, each read once. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct source_file {
    char *path;       /* Where it was found; NULL if nowhere. */
    GPtrArray *lines; /* Without their line ends. */
    int64_t changed_unix_ns;
    bool was_reported; /* For the caller, so that it warns of each file once. */
};

struct sources;

/*
 * Files are looked for under each of `directories` (NULL-terminated, borrowed), by ever shorter
 * endings of their path, and then where they were compiled.
 */
struct sources *sources_new(const char *const *directories);

/* The file that was compiled as `path`. Never NULL, even if it is missing; `sources` owns it. */
struct source_file *sources_get(struct sources *sources, const char *path);

/*
 * Line `number`, counted from 1, fit for a terminal and with tabs expanded; NULL if there is no
 * such line. Free it with g_free().
 */
char *source_line(const struct source_file *source, uint32_t number);

void sources_free(struct sources *sources);
