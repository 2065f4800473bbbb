#include "report/diff/noise.h"

#include <math.h>

void moments_add(struct moments *moments, double value)
{
    moments->sum += value;
    moments->sum_of_squares += value * value;
}

/* Wallace's approximation of the normal deviate that is as rare as Student's t. */
static double normal_from_t(double t, double freedom)
{
    return sqrt(freedom * log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3);
}

/*
 * The two-sided p-value of the difference between the sides' means. `sampling` is the variance that
 * sampling gives that difference, and `drift` is the standard deviation assumed of one run. With
 * repeated runs, a t-test on their own spread replaces that assumption. A few runs can happen to
 * agree more closely than sampling allows, so the larger of the two p-values is taken. Up to
 * `shift` of the change is discounted.
 */
static double test(const struct noise *noise, struct moments before, struct moments after,
                   double sampling, double drift, double shift)
{
    const double *runs = noise->runs;
    const double change = after.sum / runs[AFTER] - before.sum / runs[BEFORE];
    const double difference = fabs(change - CLAMP(change, fmin(shift, 0), fmax(shift, 0)));
    const double of_means = 1 / runs[BEFORE] + 1 / runs[AFTER];
    if (!noise->is_measured)
        return erfc(difference / sqrt(sampling + drift * drift * of_means) / M_SQRT2);

    const double freedom = runs[BEFORE] + runs[AFTER] - 2;
    const double squares = before.sum_of_squares - before.sum * before.sum / runs[BEFORE] +
                           after.sum_of_squares - after.sum * after.sum / runs[AFTER];
    const double spread = squares / freedom * of_means;
    const double by_spread =
        spread > 0 ? normal_from_t(difference / sqrt(spread), freedom) : INFINITY;
    return erfc(fmin(by_spread, difference / sqrt(sampling)) / M_SQRT2);
}

static double pooled(const struct noise *noise, struct moments before, struct moments after)
{
    return (before.sum + after.sum) / (noise->runs[BEFORE] + noise->runs[AFTER]);
}

/*
 * Both tests take the larger of two variances: that of the pooled mean, and that of each side's own
 * with a sample added. The first alone would call one stray sample of a short run a change.
 */

double noise_test_amount(const struct noise *noise, const struct observed sides[SIDE_COUNT],
                         double drift_factor)
{
    const double mean = pooled(noise, sides[BEFORE].amount, sides[AFTER].amount);
    double together = 0, apart = 0;
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const double step = noise->sample[side] / noise->runs[side];
        together += mean * step;
        apart += (sides[side].amount.sum / noise->runs[side] + step) * step;
    }
    return test(noise, sides[BEFORE].amount, sides[AFTER].amount, fmax(together, apart),
                mean * drift_factor * noise->whole_drift, noise->fault_shift);
}

double noise_test_share(const struct noise *noise, const struct observed sides[SIDE_COUNT],
                        double drift_factor)
{
    double samples = 0, hits = 0, of_samples = 0, apart = 0;
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const double count = noise->runs[side] * noise->whole[side] / noise->sample[side];
        const double own_hits = count * sides[side].share.sum / noise->runs[side];
        const double own_share = (own_hits + 1) / (count + 2);
        samples += count;
        hits += own_hits;
        of_samples += 1 / count;
        apart += own_share * (1 - own_share) / count;
    }
    const double spread = hits / samples * (1 - hits / samples);
    return test(noise, sides[BEFORE].share, sides[AFTER].share, fmax(spread * of_samples, apart),
                spread * drift_factor * noise->part_drift,
                noise->fault_shift / fmin(noise->whole[BEFORE], noise->whole[AFTER]));
}
