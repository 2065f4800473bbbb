/* Decides whether a target is sampled from within or from outside, and makes the plan for that. */
#pragma once

#include "src/record/launch/run.h"

/*
 * Fills in *plan. Of `run` it uses only `program`, `pid` and `only_region`. Call it before any
 * thread is started.
 */
bool plan_for_target(struct request request, const struct run_options *run, struct plan *plan,
                     GError **error);
