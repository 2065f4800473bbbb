/* Folded stacks, the text that flamegraph.pl and many other tools read. */
#pragma once

#include <stdio.h>

#include "report/profile/profile.h"

/*
 * Writes one event as lines of "root;...;leaf COUNT". A count is weight / threshold. What rounding
 * takes from one line is carried to the next, so the total under any frame is right to within 1.
 */
void fold_write(const struct profile *profile, uint32_t event, FILE *out);
