/* From the kernel's copy of registers and stack to an interned stack. */
#pragma once

#include "src/record/collectors/outside/tasks.h"

/* Both take a sample record of a tap, and the fixed_period of its event. */

uint64_t sample_weight(const struct perf_event_header *record, uint64_t fixed_period);

/* Unwinds it, with any kernel frames below the user's, and returns the innermost node. */
uint32_t sample_intern_stack(struct recorder *recorder, struct task *task,
                             const struct perf_event_header *record, uint64_t fixed_period);
