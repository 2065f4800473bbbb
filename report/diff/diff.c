#include "report/diff/diff.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "report/diff/noise.h"

/*
 * The probability that equal runs show any real change, and how it is divided among the tests of
 * the whole, of self weights and of total weights.
 */
static const double false_alarm_rate = 0.05;
static const double for_whole = 0.2, for_self = 0.6, for_total = 0.2;

/*
 * The default drift of a whole run, in percent. What a program itself decides, such as its count of
 * instructions, hardly drifts.
 */
static const double timing_drift = 6, counting_drift = 1;
/* How far one function drifts against the rest, as a fraction of the whole run's drift. */
static const double part_to_whole_drift = 0.5;
/* Time in the kernel and in the loader depends on caches and on other programs. */
static const double remainder_drift_factor = 4;
/* A page that the host of a virtual machine must first find costs many times a warm one. */
static const double slowest_fault_seconds = 20e-6;

enum {
    RUNS_TO_MEASURE = 3
};

/* Each side's runs, for every node and every function. */
struct observations {
    struct observed (*nodes)[SIDE_COUNT];
    struct observed (*self)[SIDE_COUNT];
    struct observed (*total)[SIDE_COUNT];
};

static enum side side_of(const struct profile_run *run)
{
    return run->events & 1 << BEFORE ? BEFORE : AFTER;
}

static void observe(struct observed *observed, struct sum part, struct sum whole, double scale)
{
    moments_add(&observed->amount, (double)part.weight * scale);
    moments_add(&observed->share, sums_percent(part.weight, whole.weight) / 100);
}

static void observe_run(const struct diff *diff, uint32_t run, struct observations *seen)
{
    const struct profile *profile = diff->profile;
    const enum side side = side_of(&profile->runs[run]);
    g_autofree struct profile_tally *tallies = g_new(struct profile_tally, profile->tally_count);
    struct profile alone = *profile;
    alone.tallies = tallies;
    alone.tally_count = 0;
    for (uint32_t i = 0; i < profile->tally_count; i++)
        if (profile->tallies[i].thread == run)
            tallies[alone.tally_count++] = profile->tallies[i];

    g_autofree struct sums *nodes = sums_by_node(&alone, side);
    g_autofree struct sums *functions = sums_by_function(&alone, nodes);
    const double scale = profile->events[side].scale * diff->run_count[side];
    for (uint32_t node = 0; node < profile->node_count; node++)
        observe(&seen->nodes[node][side], nodes[node].total, nodes[0].total, scale);
    for (uint32_t i = 0; i < profile->function_count; i++) {
        observe(&seen->self[i][side], functions[i].self, nodes[0].total, scale);
        observe(&seen->total[i][side], functions[i].total, nodes[0].total, scale);
    }
}

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/*
 * perf's folded stacks count periods, not samples. Rare stacks were sampled once, so if even those
 * have huge counts, that is the period.
 */
static double folded_sample_weight(const struct profile *profile, enum side side)
{
    enum {
        LEAST_STACKS = 10,
        LEAST_PERIOD = 100000
    };
    g_autofree double *counts = g_new(double, profile->tally_count);
    size_t count = 0;
    for (uint32_t i = 0; i < profile->tally_count; i++)
        if (profile->tallies[i].event == side)
            counts[count++] = (double)profile->tallies[i].weight;
    qsort(counts, count, sizeof *counts, by_value);
    const double one = (double)profile->events[side].info.threshold;
    return count >= LEAST_STACKS && counts[count / 4] >= LEAST_PERIOD * one ? counts[count / 4]
                                                                            : one;
}

static double sample_weight(const struct profile *profile, enum side side)
{
    const struct profile_event *event = &profile->events[side];
    if (strcmp(event->info.source, "folded") == 0)
        return folded_sample_weight(profile, side);
    /* One wall sample may stand for a long wait, whose length is known and not guessed. */
    if (event->info.is_wall || event->samples == 0)
        return (double)event->info.threshold;
    return (double)event->weight / (double)event->samples;
}

static double default_drift(const struct recording_event *event)
{
    static const char steady[] = "*instructions,*faults,branches,PAPI_*_INS,PAPI_*_OPS";
    return filter_find(steady, event->name, NULL) >= 0 ? counting_drift : timing_drift;
}

/*
 * The same page faults can take several times as long in one run as in the next, all of it in the
 * few functions that touch new memory first. System time tells when that may have happened.
 */
static double find_fault_shift(const struct diff *diff)
{
    const struct profile *profile = diff->profile;
    if (!profile->events[BEFORE].info.is_time || diff->is_drift_measured ||
        diff->options.only_shares)
        return 0;
    double seconds[SIDE_COUNT] = {0}, faults[SIDE_COUNT] = {0};
    for (const struct profile_run *run = profile->runs; run < profile->runs + profile->run_count;
         run++) {
        const enum side side = side_of(run);
        seconds[side] += (double)run->totals.system_ns / 1e9 / diff->run_count[side];
        faults[side] += (double)run->totals.page_faults / diff->run_count[side];
    }
    /* The slower side may simply have had more faults, each as long as the other side's. */
    const enum side slower = seconds[AFTER] > seconds[BEFORE] ? AFTER : BEFORE, faster = !slower;
    if (faults[faster] == 0)
        return 0;
    const double excess =
        seconds[slower] - seconds[faster] * fmax(faults[slower] / faults[faster], 1);
    const double most = fmin(faults[BEFORE], faults[AFTER]) * slowest_fault_seconds;
    return CLAMP(excess, 0, most) * (slower == AFTER ? 1 : -1);
}

static struct noise make_noise(const struct diff *diff)
{
    const double drift = diff->options.drift_percent / 100;
    struct noise noise = {.whole_drift = drift,
                          .part_drift = drift * part_to_whole_drift,
                          .is_measured = diff->is_drift_measured,
                          .fault_shift = diff->fault_shift};
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct profile_event *event = &diff->profile->events[side];
        noise.runs[side] = diff->run_count[side];
        noise.whole[side] = (double)event->weight * event->scale;
        noise.sample[side] = sample_weight(diff->profile, side) * event->scale * noise.runs[side];
    }
    return noise;
}

static struct change measure(const struct noise *noise, const struct observed sides[SIDE_COUNT])
{
    struct change change = {.p_value = 1};
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        change.amount[side] = sides[side].amount.sum / noise->runs[side];
        change.percent[side] = 100 * change.amount[side] / noise->whole[side];
    }
    return change;
}

/*
 * How the machine's speed, or the amount of work, changed: the median ratio of the functions with
 * enough samples. Unless the work is known to differ, "not at all" has a vote too, which decides
 * between two functions.
 */
static double find_common_ratio(const struct diff *diff, const struct noise *noise,
                                const struct observations *seen)
{
    enum {
        LEAST_SAMPLES = 40
    };
    g_autofree double *ratios = g_new(double, diff->profile->function_count + 1);
    size_t count = 0;
    ratios[count++] = diff->options.only_shares ? noise->whole[AFTER] / noise->whole[BEFORE] : 1;
    for (uint32_t i = 0; i < diff->profile->function_count; i++) {
        const struct observed *sides = seen->self[i];
        const double samples = sides[BEFORE].amount.sum / noise->sample[BEFORE] +
                               sides[AFTER].amount.sum / noise->sample[AFTER];
        const struct change change = measure(noise, sides);
        if (samples >= LEAST_SAMPLES && change.amount[BEFORE] > 0 && change.amount[AFTER] > 0)
            ratios[count++] = change.amount[AFTER] / change.amount[BEFORE];
    }
    qsort(ratios, count, sizeof *ratios, by_value);
    const double low = ratios[(count - 1) / 2], high = ratios[count / 2];
    return diff->options.only_shares ? sqrt(low * high) : CLAMP(1, low, high);
}

/*
 * A share also moves when only the other functions change. The move counts as this function's if a
 * fair part of it comes from its own departure from the common ratio.
 */
static bool moved_itself(const struct diff *diff, const struct change *change)
{
    const double own_part = 0.4;
    if (change->amount[BEFORE] == 0 || change->amount[AFTER] == 0)
        return true;
    const double *whole = diff->whole.amount, *amount = change->amount;
    const double own = log(amount[AFTER] / amount[BEFORE] / diff->common_ratio);
    const double rest = log(fmax(whole[AFTER] - amount[AFTER], 0) /
                            fmax(whole[BEFORE] - amount[BEFORE], 0) / diff->common_ratio);
    return own / (own - rest) >= own_part;
}

/* How much a test can reveal. One of a share near 0 or 1 says no more than that of the whole. */
static double test_weight(const struct noise *noise, const struct observed sides[SIDE_COUNT])
{
    const double share = (sides[BEFORE].share.sum + sides[AFTER].share.sum) /
                         (noise->runs[BEFORE] + noise->runs[AFTER]);
    return fmax(share * (1 - share), 0);
}

static double sum_test_weights(const struct noise *noise, struct observed (*items)[SIDE_COUNT],
                               uint32_t count)
{
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += test_weight(noise, items[i]);
    return sum;
}

/*
 * Tests one function or node, with a weighted Bonferroni correction. Each test gets a part of the
 * false alarm rate, `part_per_weight` for each unit of its test_weight(), and its p-value is
 * divided by that part. So thousands of tiny functions do not hide a change in a large one.
 */
static struct change test_change(const struct diff *diff, const struct noise *noise,
                                 const struct observed sides[SIDE_COUNT], double part_per_weight,
                                 const struct profile_function *function)
{
    struct change change = measure(noise, sides);
    const double drift_factor = function->kind == FUNCTION_REMAINDER ? remainder_drift_factor : 1;
    const double part = part_per_weight * test_weight(noise, sides);
    if (part > 0 && moved_itself(diff, &change))
        change.p_value = fmin(1, noise_test_share(noise, sides, drift_factor) / part);
    /* Once the whole has really changed, so have the parts that went along with it. */
    if (diff->whole.is_real) {
        const double share = fmax(change.percent[BEFORE], change.percent[AFTER]) / 100;
        if (share > 0)
            change.p_value =
                fmin(change.p_value, fmax(diff->whole.p_value,
                                          noise_test_amount(noise, sides, drift_factor) / share));
    }
    change.is_real = change.p_value < false_alarm_rate;
    return change;
}

static struct change *test_functions(const struct diff *diff, const struct noise *noise,
                                     struct observed (*items)[SIDE_COUNT], double part)
{
    const struct profile *profile = diff->profile;
    const double part_per_weight = part / sum_test_weights(noise, items, profile->function_count);
    struct change *changes = g_new(struct change, profile->function_count);
    for (uint32_t i = 0; i < profile->function_count; i++)
        changes[i] = test_change(diff, noise, items[i], part_per_weight, &profile->functions[i]);
    return changes;
}

static void test_all(struct diff *diff, const struct observations *seen)
{
    const struct profile *profile = diff->profile;
    const struct noise noise = make_noise(diff);
    diff->whole = measure(&noise, seen->nodes[0]);
    if (!diff->options.only_shares)
        diff->whole.p_value = fmin(1, noise_test_amount(&noise, seen->nodes[0], 1) / for_whole);
    diff->whole.is_real = diff->whole.p_value < false_alarm_rate;
    diff->common_ratio = find_common_ratio(diff, &noise, seen);
    diff->self = test_functions(diff, &noise, seen->self, for_self);
    diff->total = test_functions(diff, &noise, seen->total, for_total);

    /* The graph is a family of comparisons of its own. */
    const double part_per_weight =
        (1 - for_whole) / sum_test_weights(&noise, seen->nodes, profile->node_count);
    diff->is_node_real = g_new(bool, profile->node_count);
    for (uint32_t node = 0; node < profile->node_count; node++) {
        const uint32_t function = profile->nodes[node].frame;
        const struct change change = test_change(diff, &noise, seen->nodes[node], part_per_weight,
                                                 &profile->functions[function]);
        /* A frame that is all of a function, or all of its own work, agrees with the table. */
        const struct change *const alike[] = {&diff->self[function], &diff->total[function]};
        diff->is_node_real[node] = change.is_real;
        for (size_t i = 0; i < G_N_ELEMENTS(alike); i++)
            diff->is_node_real[node] |= alike[i]->is_real &&
                                        alike[i]->amount[BEFORE] == change.amount[BEFORE] &&
                                        alike[i]->amount[AFTER] == change.amount[AFTER];
    }
}

static bool choose_events(const struct profile *const sides[SIDE_COUNT],
                          uint32_t events[SIDE_COUNT], GError **error)
{
    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        if (sides[side]->event_count == 0)
            return fail(error,
                        "%s has region times but no samples\n`prof-sample report` shows them.",
                        sides[side]->runs[0].path);
    for (events[BEFORE] = 0; events[BEFORE] < sides[BEFORE]->event_count; events[BEFORE]++) {
        const struct recording_event *info = &sides[BEFORE]->events[events[BEFORE]].info;
        for (events[AFTER] = 0; events[AFTER] < sides[AFTER]->event_count; events[AFTER]++)
            if (strcmp(info->name, sides[AFTER]->events[events[AFTER]].info.name) == 0)
                return true;
    }
    const bool is_mixed = sides[BEFORE]->runs[0].is_folded != sides[AFTER]->runs[0].is_folded;
    return fail(error, "%s has %s and %s has %s, which cannot be compared\n%s",
                sides[BEFORE]->runs[0].path, sides[BEFORE]->events[0].info.name,
                sides[AFTER]->runs[0].path, sides[AFTER]->events[0].info.name,
                is_mixed ? "Turn the recording into folded stacks too, with `prof-sample fold`."
                         : "Record both with the same -e EVENT.");
}

struct diff *diff_new(const struct profile *const sides[SIDE_COUNT],
                      const struct diff_options *options, GError **error)
{
    uint32_t events[SIDE_COUNT] = {0};
    if (!choose_events(sides, events, error))
        return NULL;
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        if (sides[side]->events[events[side]].weight == 0) {
            fail(error, "%s has no samples to compare\n`prof-sample report` shows what it holds.",
                 sides[side]->runs[0].path);
            return NULL;
        }
    }
    struct profile *profile = profile_join(sides, events, error);
    if (profile == NULL)
        return NULL;

    struct diff *diff = g_new0(struct diff, 1);
    diff->profile = profile;
    diff->options = *options;
    for (uint32_t run = 0; run < profile->run_count; run++)
        diff->run_count[side_of(&profile->runs[run])]++;
    if (isnan(options->drift_percent)) {
        diff->options.drift_percent = default_drift(&profile->events[BEFORE].info);
        diff->is_drift_measured =
            MIN(diff->run_count[BEFORE], diff->run_count[AFTER]) >= RUNS_TO_MEASURE;
    }
    diff->fault_shift = find_fault_shift(diff);

    struct observations seen = {
        .nodes = g_malloc0_n(profile->node_count, sizeof *seen.nodes),
        .self = g_malloc0_n(profile->function_count, sizeof *seen.self),
        .total = g_malloc0_n(profile->function_count, sizeof *seen.total),
    };
    for (uint32_t run = 0; run < profile->run_count; run++)
        observe_run(diff, run, &seen);
    test_all(diff, &seen);
    g_free(seen.nodes);
    g_free(seen.self);
    g_free(seen.total);
    return diff;
}

void diff_free(struct diff *diff)
{
    profile_free(diff->profile);
    g_free(diff->self);
    g_free(diff->total);
    g_free(diff->is_node_real);
    g_free(diff);
}

struct growth diff_worst_growth(const struct diff *diff)
{
    const double *whole = diff->whole.amount;
    struct growth worst = {0};
    if (diff->whole.is_real && whole[AFTER] < whole[BEFORE])
        return worst;
    if (diff->whole.is_real)
        worst.percent = 100 * (whole[AFTER] / whole[BEFORE] - 1);
    const double drift = diff->whole.is_real ? 1 : diff->common_ratio;
    const struct change *const measures[] = {diff->self, diff->total};
    for (size_t measure = 0; measure < G_N_ELEMENTS(measures); measure++) {
        for (uint32_t i = 0; i < diff->profile->function_count; i++) {
            const struct change *change = &measures[measure][i];
            const double percent =
                100 * (change->amount[AFTER] / drift - change->amount[BEFORE]) / whole[BEFORE];
            /* A caller that only passes the growth on does not take the blame. */
            if (change->is_real && percent > worst.percent * (1 + 1e-9))
                worst = (struct growth){percent, diff->profile->functions[i].name};
        }
    }
    return worst;
}
