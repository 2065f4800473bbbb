#pragma once

#include "sampler/setup/executable.h"

/* The path of the library to preload into a program of that kind, or NULL for none. Never freed. */
const char *library_for(enum executable_kind kind);
