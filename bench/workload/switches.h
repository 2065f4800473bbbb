#pragma once

#include <stdint.h>

/*
 * What this thread's perf events add to leaving the processor and coming back, when the kernel has
 * to stop and restart them; 0 if that cannot be measured. It leaves every signal blocked.
 */
uint64_t switches_time_events(void);
