/* The sampler's life in a process. */
#pragma once

#include "sampler/handler/state.h"
#include "sampler/setup/environment.h"

/*
 * Starts the sampler, unless that has been tried. True if it is running. Other libraries'
 * constructors can reach our wrappers before ours has run, so each of those begins with this.
 */
bool process_start(void);

/* What a child needs to join the run. NULL when there is no run to join. */
const char *process_library_path(void);
struct session_token process_token(void);

/* Brings the table of loaded modules up to date. */
void process_note_modules(void);
