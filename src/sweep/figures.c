#include "src/sweep/figures.h"

#include <math.h>

#include "bench/statistics.h"

enum {
    PARTS = 5 /* A rung's turns are judged for steadiness in this many stretches. */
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

/* The sum of one of `parts` stretches. */
static struct slice sum_part(const struct threshold_turns *rung, guint part, guint parts)
{
    struct slice sum = {0};
    for (guint i = rung->turns->len * part / parts; i < rung->turns->len * (part + 1) / parts;
         i++) {
        const struct slice *slice = &g_array_index(rung->turns, struct turn, i).slice;
        sum.work += slice->work;
        sum.seconds += slice->seconds;
        sum.interrupts += slice->interrupts;
        sum.stalled |= slice->stalled;
    }
    return sum;
}

/* What the event goes with. A clock runs on during interrupts, so it goes with time, not work. */
static double exposure(const struct threshold_turns *rung, struct slice slice)
{
    return rung->is_time ? slice.seconds : slice.work;
}

/* Events per unit of exposure. */
static struct estimate event_rate(const struct threshold_turns *rung)
{
    const struct slice all = sum_part(rung, 0, 1);
    const guint parts = MIN(PARTS, rung->turns->len);
    double residues[PARTS] = {0};
    for (guint part = 0; part < parts; part++) {
        const struct slice slice = sum_part(rung, part, parts);
        residues[part] =
            slice.interrupts - all.interrupts * exposure(rung, slice) / exposure(rung, all);
    }
    /* Interrupts are whole, which adds a variance of 1/6 to each part that their sum lacks. */
    const double deviation = statistics_spread(residues, parts).deviation;
    const double noise =
        statistics_t(parts - 1) * sqrt(parts * fmax(deviation * deviation - 1.0 / 6, 0));
    const double cut_off = rung->restarts_each_turn ? 0.5 * rung->turns->len : 0;
    const double each = (double)rung->threshold / exposure(rung, all);
    return (struct estimate){(all.interrupts + cut_off) * each,
                             hypot(noise, MAX(cut_off, 1)) * each};
}

static bool is_steady(const struct threshold_turns *rung)
{
    const struct slice all = sum_part(rung, 0, 1);
    const guint parts = MIN(PARTS, rung->turns->len);
    bool steady = !all.stalled;
    for (guint part = 0; part < parts; part++) {
        const struct slice slice = sum_part(rung, part, parts);
        const double share = slice.seconds / all.seconds;
        /* A stretch may hold one interrupt more or less for where it was cut. */
        steady &= fabs(slice.work - all.work * share) <= STEADY_WITHIN * all.work * share &&
                  fabs(slice.interrupts - all.interrupts * share) <=
                      1 + STEADY_WITHIN * all.interrupts * share;
    }
    return steady;
}

static struct estimate overhead_of(const struct threshold_turns *rung)
{
    g_autofree double *losses = g_new(double, rung->turns->len);
    for (guint i = 0; i < rung->turns->len; i++) {
        const struct turn *turn = &g_array_index(rung->turns, struct turn, i);
        if (turn->slice.stalled)
            return (struct estimate){1, NAN};
        losses[i] = 1 - turn->slice.work / turn->slice.seconds / turn->baseline;
    }
    return statistics_trimmed_mean(losses, rung->turns->len);
}

json_t *threshold_describe(const struct threshold_turns *rung,
                           const struct threshold_turns *reference, double baseline)
{
    const struct slice all = sum_part(rung, 0, 1);
    const struct estimate overhead = overhead_of(rung);
    const struct estimate rate = event_rate(rung), moderate = reference != NULL
                                                                  ? event_rate(reference)
                                                                  : (struct estimate){1e9, 0};
    const double per_second = all.interrupts / all.seconds;
    const double kept = all.stalled ? NAN : rate.value / moderate.value;
    /* A cost that the noise hides is no figure. */
    const double per_sample = overhead.value > overhead.margin ? 1 / per_second : NAN;

    json_t *row = json_object();
    row_set_count(row, "threshold", rung->threshold);
    row_set_number(row, "work_per_second", baseline * (1 - overhead.value));
    row_set_number(row, "work_per_second_margin", baseline * overhead.margin);
    row_set_number(row, "interrupts_per_second", per_second);
    row_set_number(row, "interrupts_per_second_margin",
                   rate.margin * exposure(rung, all) / (double)rung->threshold / all.seconds);
    row_set_number(row, "overhead_percent", 100 * overhead.value);
    row_set_number(row, "overhead_percent_margin", 100 * overhead.margin);
    row_set_number(row, "throttle_percent", 100 * (1 - kept));
    row_set_number(row, "throttle_percent_margin",
                   100 * hypot(rate.margin, kept * moderate.margin) / moderate.value);
    row_set_number(row, "seconds_per_sample", overhead.value * per_sample);
    row_set_number(row, "seconds_per_sample_margin", overhead.margin * per_sample);
    row_set_number(row, "events_per_work", all.interrupts * (double)rung->threshold / all.work);
    row_set_count(row, "interrupts", (uint64_t)all.interrupts);
    row_set(row, "steady", json_boolean(is_steady(rung)));
    row_set(row, "stalled", json_boolean(all.stalled));
    return row;
}
