/* Looks up the names of a catalog's addresses, and of no others. */
#pragma once

#include <sys/stat.h>

#include "format/catalog.h"

struct naming {
    const char *const *debug_paths; /* As for symbols_open(). */
    bool again;                     /* Also look up addresses that have names. */
    bool only_local;                /* Leave out modules that any node of a job can name. */
    bool keep_open;                 /* More addresses will come. */
};

/*
 * Works on the modules in parallel. Every address chosen gets some name; what goes wrong is added
 * to catalog->problems. Returns how many now have names that say more than before.
 */
size_t naming_run(struct catalog *catalog, const struct naming *naming);

/* A catalog_module's origin. Free it with g_free(). */
char *naming_file_origin(const struct stat *status);
