/* Puts two profiles into one, matching functions by name alone, since a rebuild moves the rest. */
#pragma once

#include "report/profile/profile.h"

/* The events of a joined profile. */
enum side {
    BEFORE,
    AFTER,
    SIDE_COUNT
};

/*
 * Joins events[side] of each side. In the result, a run is one repetition of the experiment (a
 * recording, or all the ranks of a job) and has one thread, of the same index. An event's `scale`
 * is divided by its side's number of runs, so that weight * scale is the mean for a run.
 * Of a run's totals, only system time and page faults are kept.
 * If each side has one program that the other lacks, those two match.
 * The result borrows nothing from the sides. Free it with profile_free().
 */
struct profile *profile_join(const struct profile *const sides[SIDE_COUNT],
                             const uint32_t events[SIDE_COUNT], GError **error);
