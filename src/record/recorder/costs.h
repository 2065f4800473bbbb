/* The parts of the overhead that can be timed only in part, and are estimated from what was. */
#pragma once

#include "src/record/recorder/recorder.h"

/*
 * Sets the totals' set_up_ns, switch_ns and refill_ns, from the rest of them. `context_switches`
 * are the process tree's, or 0 while that is not known.
 */
void costs_estimate(const struct recorder *recorder, uint64_t context_switches,
                    struct recording_totals *totals);

/* All that a thread's set-up costs, or with `is_process` a process's, if `timed_ns` of it was
 * timed. */
uint64_t costs_whole_set_up(uint64_t timed_ns, bool is_process);
