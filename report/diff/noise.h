/*
 * Whether two amounts differ by more than sampling and drift explain. Drift is how much equal runs
 * differ through the state of the machine.
 */
#pragma once

#include "report/profile/join.h"

/* A quantity over the runs of one side. */
struct moments {
    double sum;
    double sum_of_squares;
};

/* One function or node over the runs of one side. */
struct observed {
    struct moments amount; /* In seconds or occurrences. */
    struct moments share;  /* Of its run, from 0 to 1. */
};

/* What the tests need to know of the two sides as a whole. */
struct noise {
    double runs[SIDE_COUNT];
    double whole[SIDE_COUNT];  /* The mean amount of a run. */
    double sample[SIDE_COUNT]; /* The amount that one sample stands for. */
    /* Standard deviations from run to run, as fractions, unless they are measured. */
    double whole_drift;
    double part_drift; /* Of one function against the rest. */
    bool is_measured;
    /* The change in amount that slower or faster page faults may explain, in any one function. */
    double fault_shift;
};

void moments_add(struct moments *moments, double value);

/* These return two-sided p-values. `drift_factor` multiplies the drift that is assumed. */
double noise_test_amount(const struct noise *noise, const struct observed sides[SIDE_COUNT],
                         double drift_factor);
double noise_test_share(const struct noise *noise, const struct observed sides[SIDE_COUNT],
                        double drift_factor);
