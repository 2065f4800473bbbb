/* Decides whether a target is sampled from within or from outside, and makes the plan for that. */
#pragma once

#include "src/record/launch/run.h"

/* Uses run->program or run->pid, and run->only_region. Call it before any thread is started. */
bool plan_for_target(struct request request, const struct run_options *run, struct plan *plan,
                     GError **error);
