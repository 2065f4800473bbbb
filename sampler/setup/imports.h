/* The functions that a loaded module imports, and the slots through which it calls them. */
#pragma once

#include "sampler/handler/modules/loader.h"

struct import {
    const struct loaded_object *object;
    const char *name;
    uint64_t *slot; /* In the global offset table. */
};

/*
 * Calls `visit` for each import of the module that holds `address`, but only if it needs a symbol
 * version whose name `wants_version` accepts. The loader must have relocated the module.
 */
void imports_visit(uint64_t address, bool (*wants_version)(const char *name),
                   void (*visit)(const struct import *import));

/* Whether the slot still leads to the module's own PLT, for the loader to bind at the first call.
 */
bool import_is_lazy(const struct import *import);

/* Points the slot at `function`, unless its page cannot be made writable. */
void import_redirect(const struct import *import, uint64_t function);
