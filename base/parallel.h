/* Runs the iterations of a loop on several threads. */
#pragma once

#include <stddef.h>

/*
 * Calls `body` for each index below `count`, starting them in order, on every processor that we may
 * use. Returns when all are done. The calling thread takes part, so the loop still runs if no
 * thread can be started.
 */
void parallel_for(size_t count, void (*body)(size_t index, void *context), void *context);
