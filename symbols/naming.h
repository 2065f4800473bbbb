/* Looks up the names of a catalog's addresses, and of no others. */
#pragma once

#include "format/catalog.h"

/* Zeroed, it asks for every address that has no name yet. */
struct naming {
    const char *const *debug_paths; /* As for symbols_open(). */
    bool again;                     /* Also look up addresses that have names. */
    bool only_local;                /* Leave out modules that any node of a job can name. */
    /* More addresses will come, of the same catalog. Call naming_clear() after the last. */
    bool keep_open;
    GArray *modules; /* Private: the modules that are kept open, by the catalog's id. */
};

/*
 * Names the addresses that `naming` chooses, working on the modules in parallel. Takes the
 * catalog's lock. Every address chosen gets some name; what goes wrong is added to
 * catalog->problems. Returns how many now have names that say more than before.
 */
size_t naming_run(struct catalog *catalog, struct naming *naming);

/* Closes the modules that were kept open. Call it before the catalog is freed. */
void naming_clear(struct naming *naming);

/* As naming_run() with the defaults, and with `only_local` for one rank of a job. */
catalog_namer name_all_modules, name_local_modules;
