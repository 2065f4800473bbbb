/* From the kernel's copy of registers and stack to an interned stack. */
#pragma once

#include "src/outside/tasks.h"

/* The period of a sample record of TAP_SAMPLE_TYPE. */
uint64_t sample_period(const struct perf_event_header *record);

/* Unwinds it, with any kernel frames below the user's, and returns the innermost node. */
uint32_t sample_intern_stack(struct ledger *ledger, struct task *task,
                             const struct perf_event_header *record);
