/* Charges the time in which workers did not work to what the others ran at that moment. */
#pragma once

#include "report/profile/profile.h"

/* Fails unless the profile, which was loaded `with_samples`, is of a parallel run with times. */
bool blame_check(const struct profile *profile, GError **error);

/* Leaves such a profile one event, "waiting", whose tallies are those charges. */
void blame_apply(struct profile *profile);
