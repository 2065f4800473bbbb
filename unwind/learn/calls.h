/* Checks return addresses against the code before them. */
#pragma once

#include "unwind/learn/learn.h"

/* From the worst fit to the best. */
enum call_fit {
    NOT_A_CALL,
    CALLS_ANOTHER,
    MAY_CALL_IT, /* Through a pointer or the PLT, or by a jump from what it calls. */
    CALLS_IT,
};

/* Whether the instruction at `caller` can have led into the function around `callee`. */
enum call_fit call_fit(const struct learner *learner, unwind_frame caller, unwind_frame callee);
