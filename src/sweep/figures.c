#include "src/sweep/figures.h"

#include <math.h>

#include "bench/statistics.h"

enum {
    PARTS = 5 /* A threshold's turns are split into this many parts, to see how they vary. */
};
static const double STEADY_WITHIN = 0.1;

void threshold_steps(double highest, double lowest, GArray *thresholds)
{
    static const uint64_t steps[] = {5, 2, 1};
    for (uint64_t decade = UINT64_C(1000000000000); decade != 0; decade /= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            const uint64_t threshold = steps[i] * decade;
            if ((double)threshold <= MAX(highest, 1) && (double)threshold >= lowest)
                g_array_append_val(thresholds, threshold);
        }
    }
}

/* Splits the turns into `parts` consecutive parts, and sums the one with index `part`. */
static struct slice sum_part(const struct threshold_turns *measured, guint part, guint parts)
{
    struct slice sum = {0};
    for (guint i = measured->turns->len * part / parts;
         i < measured->turns->len * (part + 1) / parts; i++) {
        const struct slice *slice = &g_array_index(measured->turns, struct turn, i).slice;
        sum.work += slice->work;
        sum.seconds += slice->seconds;
        sum.interrupts += slice->interrupts;
        sum.stalled |= slice->stalled;
    }
    return sum;
}

/*
 * What the event's count is proportional to. A clock runs on during interrupts, so that is time;
 * for other events it is work.
 */
static double exposure(const struct threshold_turns *measured, struct slice slice)
{
    return measured->is_time ? slice.seconds : slice.work;
}

/*
 * Events per unit of exposure, as interrupts times the threshold. The margin comes from how far
 * each part's interrupts are from what its exposure predicts, and allows for at least one
 * interrupt. A process that exits loses half a period on average, which is added back and widens
 * the margin.
 */
static struct estimate event_rate(const struct threshold_turns *measured)
{
    const struct slice all = sum_part(measured, 0, 1);
    const guint parts = MIN(PARTS, measured->turns->len);
    double residuals[PARTS] = {0};
    for (guint part = 0; part < parts; part++) {
        const struct slice slice = sum_part(measured, part, parts);
        residuals[part] =
            slice.interrupts - all.interrupts * exposure(measured, slice) / exposure(measured, all);
    }
    /* Interrupts are whole, which adds a variance of 1/6 to each part that their sum lacks. */
    const double deviation = statistics_spread(residuals, parts).deviation;
    const double noise =
        statistics_t(parts - 1) * sqrt(parts * fmax(deviation * deviation - 1.0 / 6, 0));
    const double cut_off = measured->restarts_each_turn ? 0.5 * measured->turns->len : 0;
    const double each = (double)measured->threshold / exposure(measured, all);
    return (struct estimate){(all.interrupts + cut_off) * each,
                             hypot(noise, MAX(cut_off, 1)) * each};
}

/* Whether every part's work and interrupts per second are within STEADY_WITHIN of the whole's. */
static bool is_steady(const struct threshold_turns *measured)
{
    const struct slice all = sum_part(measured, 0, 1);
    const guint parts = MIN(PARTS, measured->turns->len);
    bool steady = !all.stalled;
    for (guint part = 0; part < parts; part++) {
        const struct slice slice = sum_part(measured, part, parts);
        const double share = slice.seconds / all.seconds;
        /* A part may hold one interrupt more or less for where it was cut. */
        steady &= fabs(slice.work - all.work * share) <= STEADY_WITHIN * all.work * share &&
                  fabs(slice.interrupts - all.interrupts * share) <=
                      1 + STEADY_WITHIN * all.interrupts * share;
    }
    return steady;
}

static struct estimate overhead_of(const struct threshold_turns *measured)
{
    g_autofree double *losses = g_new(double, measured->turns->len);
    for (guint i = 0; i < measured->turns->len; i++) {
        const struct turn *turn = &g_array_index(measured->turns, struct turn, i);
        if (turn->slice.stalled)
            return (struct estimate){1, NAN};
        losses[i] = 1 - turn->slice.work / turn->slice.seconds / turn->baseline;
    }
    return statistics_trimmed_mean(losses, measured->turns->len);
}

json_t *threshold_describe(const struct threshold_turns *measured,
                           const struct threshold_turns *reference, double baseline)
{
    const struct slice all = sum_part(measured, 0, 1);
    const struct estimate overhead = overhead_of(measured);
    const struct estimate rate = event_rate(measured),
                          reference_rate =
                              reference != NULL ? event_rate(reference) : (struct estimate){1e9, 0};
    const double per_second = all.interrupts / all.seconds;
    const double delivered = all.stalled ? NAN : rate.value / reference_rate.value;
    /* The cost of a sample is given only if the overhead exceeds its margin. */
    const double per_sample = overhead.value > overhead.margin ? 1 / per_second : NAN;

    json_t *row = json_object();
    row_set_count(row, "threshold", measured->threshold);
    row_set_number(row, "work_per_second", baseline * (1 - overhead.value));
    row_set_number(row, "work_per_second_margin", baseline * overhead.margin);
    row_set_number(row, "interrupts_per_second", per_second);
    row_set_number(row, "interrupts_per_second_margin",
                   rate.margin * exposure(measured, all) / (double)measured->threshold /
                       all.seconds);
    row_set_number(row, "overhead_percent", 100 * overhead.value);
    row_set_number(row, "overhead_percent_margin", 100 * overhead.margin);
    row_set_number(row, "throttle_percent", 100 * (1 - delivered));
    row_set_number(row, "throttle_percent_margin",
                   100 * hypot(rate.margin, delivered * reference_rate.margin) /
                       reference_rate.value);
    row_set_number(row, "seconds_per_sample", overhead.value * per_sample);
    row_set_number(row, "seconds_per_sample_margin", overhead.margin * per_sample);
    row_set_number(row, "events_per_work", all.interrupts * (double)measured->threshold / all.work);
    row_set_count(row, "interrupts", (uint64_t)all.interrupts);
    row_set(row, "steady", json_boolean(is_steady(measured)));
    row_set(row, "stalled", json_boolean(all.stalled));
    return row;
}
