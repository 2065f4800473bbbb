/* Whether two amounts differ by more than sampling and the machine's drift explain. */
#pragma once

#include "report/profile/join.h"

/* A quantity over the runs of one side. */
struct moments {
    double sum;
    double sum_of_squares;
};

struct observed {
    struct moments amount; /* In seconds or occurrences. */
    struct moments share;  /* Of its run, from 0 to 1. */
};

struct noise {
    double runs[SIDE_COUNT];
    double whole[SIDE_COUNT];  /* The mean amount of a run. */
    double sample[SIDE_COUNT]; /* The amount that one sample stands for. */
    /* Standard deviations from run to run, as fractions, unless they are measured. */
    double whole_drift;
    double part_drift; /* Of one function against the rest. */
    bool is_measured;
    /* The change in amount that page faults of another price may explain, in any one function. */
    double fault_shift;
};

void moments_add(struct moments *moments, double value);

/* These return two-sided p-values. `looseness` multiplies the drift that is assumed. */
double noise_test_amount(const struct noise *noise, const struct observed sides[SIDE_COUNT],
                         double looseness);
double noise_test_share(const struct noise *noise, const struct observed sides[SIDE_COUNT],
                        double looseness);
