/* From the kernel's copy of registers and stack to an interned stack. */
#pragma once

#include "src/record/collectors/outside/tasks.h"

/*
 * How much of its event the sample stands for. Here and below, `record` is a PERF_RECORD_SAMPLE and
 * `fixed_period` is that of its struct attached_event.
 */
uint64_t sample_weight(const struct perf_event_header *record, uint64_t fixed_period);

/* Unwinds the sample, adds any kernel frames as callees, and returns the innermost frame's node. */
uint32_t sample_intern_stack(struct recorder *recorder, struct task *task,
                             const struct perf_event_header *record, uint64_t fixed_period);
