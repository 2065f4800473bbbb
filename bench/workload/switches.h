/* Measures what perf events add to a context switch. */
#pragma once

#include <stdint.h>

/*
 * Returns the nanoseconds that this thread's perf events add to leaving the processor and coming
 * back, when the kernel has to stop and restart them; 0 if that cannot be measured. Call it last:
 * it leaves every signal blocked, the thread pinned and its events disabled.
 */
uint64_t switches_time_events(void);
