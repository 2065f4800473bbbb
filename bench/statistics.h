/* Summaries of repeated measurements. Each figure is NAN where there are too few for it. */
#pragma once

#include <stddef.h>

struct spread {
    double mean;
    double deviation; /* The sample's standard deviation. */
};

/* The mean needs one value, and the deviation two. */
struct spread statistics_spread(const double *values, size_t count);

struct estimate {
    double value;
    double margin; /* Half of the 95% interval. */
};

/* The mean without the lowest and highest fifth, where other programs may have interfered. */
struct estimate statistics_trimmed_mean(const double *values, size_t count);

/* Student's t for a 95% interval. */
double statistics_t(size_t degrees_of_freedom);
