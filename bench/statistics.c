#include "bench/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

struct spread statistics_spread(const double *values, size_t count)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    const double mean = count != 0 ? sum / (double)count : NAN;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (struct spread){mean, count > 1 ? sqrt(squares / (double)(count - 1)) : NAN};
}

double statistics_t(size_t degrees_of_freedom)
{
    static const double few[] = {NAN, 12.706, 4.303, 3.182};
    const double n = (double)degrees_of_freedom;
    /* Beyond the table, this approximation is within 1%. */
    return degrees_of_freedom < G_N_ELEMENTS(few) ? few[degrees_of_freedom]
                                                  : 1.96 + 2.372 / n + 3.2 / (n * n);
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The interval is Tukey and McLaughlin's, from the winsorized standard deviation. */
struct estimate statistics_trimmed_mean(const double *values, size_t count)
{
    if (count == 0)
        return (struct estimate){NAN, NAN};
    g_autofree double *sorted = memory_copy(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, ascending);
    const size_t tail = count / 5, kept = count - 2 * tail;
    for (size_t i = 0; i < tail; i++) {
        sorted[i] = sorted[tail];
        sorted[count - 1 - i] = sorted[count - 1 - tail];
    }
    const double deviation = statistics_spread(sorted, count).deviation;
    return (struct estimate){
        statistics_spread(sorted + tail, kept).mean,
        statistics_t(kept - 1) * deviation * sqrt((double)count) / (double)kept,
    };
}
