/*
 * The off-processor part of `-e wall`. The scheduler's totals tell exactly how long each thread was
 * blocked, and polling it tells where. No blocked thread is ever signalled.
 */
#pragma once

#include "src/record/collectors/collector.h"

/* Checks that this user may poll the threads of `pid` or, if that is 0, of our children. */
bool wall_check_access(uint32_t pid, GError **error);

collector_constructor wall_collector_new;
