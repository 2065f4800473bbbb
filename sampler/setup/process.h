/* The sampler's life in a process. */
#pragma once

#include "sampler/handler/state.h"
#include "sampler/setup/environment.h"

/*
 * Starts the sampler, unless that has been tried. True if it is running. Other libraries'
 * constructors can reach our wrappers before ours has run, so each of those begins with this.
 */
bool process_start(void);

/* The path of this library, for a child to preload. NULL when there is no run to join. */
const char *process_library_path(void);

/* The token for a child, with no CPU time accounted for. */
struct session_token process_token(void);

/* Brings the table of loaded modules up to date. It takes the loader's lock. */
void process_note_modules(void);

/* Notes that the module at `address` is that one. */
void process_note_known(enum known_module which, uint64_t address);
