#pragma once

#include "sampler/setup/executable.h"
#include "sampler/setup/interpose.h"

/* The path of the library to preload into a program of that kind, or NULL for none. Never freed. */
const char *library_for(enum executable_kind kind);

/* Our execveat(), which the C library has only from glibc 2.34. */
EXPORT int wrapper_of_execveat(int fd, const char *path, char *const argv[], char *const envp[],
                               int flags);
