/*
 * The off-processor part of `-e wall`. The scheduler's figures tell exactly how long each thread
 * was blocked, and looking at it from time to time tells where. No sleeper is ever signalled.
 */
#pragma once

#include "src/record/collectors/collector.h"

/* False, with the remedy, if this user cannot look at threads so. `pid` is 0 for our children. */
bool waits_check(uint32_t pid, GError **error);

collector_constructor wall_collector_new;
