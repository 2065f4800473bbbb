/* Tells whether a program can take the sampler. Allocates nothing, so a vfork child may call it. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "sampler/handler/protocol.h"

enum executable_kind {
    EXECUTABLE_PRELOADABLE, /* Or nothing says otherwise: exec will have its own say. */
    EXECUTABLE_LOADER, /* Our own, run as a program. Its options can replace LD_LIBRARY_PATH. */
    EXECUTABLE_STATIC,
    EXECUTABLE_GO,         /* Its runtime takes over signals and thread-local storage. */
    EXECUTABLE_PRIVILEGED, /* setuid, setgid or file capabilities: the loader ignores us. */
    EXECUTABLE_FOREIGN,    /* Another architecture or C library: the loader would object to us. */
};

/* The dynamic loader of this process, by the file that its path leads to now. */
struct file_identity executable_own_loader(void);

/*
 * Inspects the file at `path`, relative to the descriptor `directory` as for openat(); with an
 * empty path, that descriptor itself. Follows a script's "#!" line to its interpreter. `loader` is
 * the one that the sampler is known to suit: in a container, the same path leads to another.
 */
enum executable_kind executable_inspect(int directory, const char *path,
                                        struct file_identity loader);

/* Whether a program of that kind can take the sampler from the path `library`. */
bool executable_can_preload(enum executable_kind kind, const char *library);

/*
 * The file that execvp() would run for `name`: `name` itself, or a path that it writes to `buffer`.
 * NULL if there is none.
 */
const char *executable_search(const char *name, char buffer[PATH_MAX]);
