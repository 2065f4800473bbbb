#pragma once

#include "sampler/setup/executable.h"

/* The library to preload into a program of that kind, or NULL for none. */
const char *library_for(enum executable_kind kind);
