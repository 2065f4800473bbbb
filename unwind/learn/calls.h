/* Checks return addresses against the code before them. */
#pragma once

#include "unwind/learn/learn.h"

/* From the worst fit to the best. */
enum call_fit {
    NOT_A_CALL,
    CALLS_ANOTHER,
    MAY_CALL_IT, /* Through a pointer or the PLT. */
    LEADS_TO_IT, /* By jumps from what it calls. */
    CALLS_IT,
};

/* Whether the instruction at `caller` can have led into the function around `callee`. */
enum call_fit call_fit(struct learner *learner, unwind_frame caller, unwind_frame callee);

/*
 * For a frame that has no rule: looks for its return address where the call left it, then by the
 * frame pointer, then in the next words of the stack. Steps there as apply() in walk/step.h does.
 */
int step_by_search(struct learner *learner, struct unwind_walk *walk, unwind_frame frame);
