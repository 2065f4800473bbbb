#pragma once

#include <stddef.h>

/*
 * Calls `body` for each index below `count`, starting them in order, on every processor that we
 * may use. Returns when all are done. If no thread can be started, the caller does all the work.
 */
void parallel_for(size_t count, void (*body)(size_t index, void *context), void *context);
