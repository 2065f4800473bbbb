#include "src/sweep/sweep.h"

#include <math.h>

#include "base/error.h"
#include "base/message.h"
#include "bench/statistics.h"
#include "src/count/counter.h"
#include "src/sweep/figures.h"

enum {
    REFERENCE_HZ = 90,
    REFERENCE_TURNS = 4, /* In each round: every row's throttle is only as exact as it is. */
    FEWEST_ROUNDS = 3,
    WANTED_ROUNDS = 25,
    FEWEST_OWN_EVENTS_HZ = 2000,
    HIGHEST_CYCLES = 200000000,
    LOWEST_CYCLES = 5000,
};
/*
 * Short slices follow the machine's moods. But the kernel lifts its throttle whenever a thread
 * wakes, so they should last many ticks.
 */
static const double SHORTEST_SLICE_SECONDS = 0.01, LONGEST_SLICE_SECONDS = 0.05;
static const double TRIAL_SECONDS = 0.05, SHORTEST_COMMAND_SECONDS = 0.05;

struct step {
    struct threshold_turns rung;
    struct runner *runner;
    const struct plan *plan;
    const struct threshold_turns *reference;
    bool is_reference, has_stalled;
};

typedef struct climb {
    struct sweep *sweep;
    struct runner *baseline;
    GPtrArray *steps;
    GArray *baselines; /* The work per second of each undisturbed slice. */
    double slice_seconds, events_per_second;
} climb;

static void step_free(void *data)
{
    struct step *step = data;
    g_clear_pointer(&step->runner, runner_free);
    g_array_unref(step->rung.turns);
    g_free(step);
}

static void climb_clear(struct climb *climb)
{
    g_clear_pointer(&climb->baseline, runner_free);
    g_ptr_array_unref(climb->steps);
    g_array_unref(climb->baselines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(climb, climb_clear)

static double now_seconds(void)
{
    return (double)g_get_monotonic_time() / 1e6;
}

/* Starts the undisturbed workload, warms it up, and sees how fast it makes the event. */
static bool size_up(struct climb *climb, GError **error)
{
    const struct plan *plan = climb->sweep->plans;
    const struct workload *workload = &climb->sweep->workload;
    const bool is_time = plan->config.events[0].is_time;
    struct counted_event counted;
    g_auto(counter) counter = {0};
    if (!is_time &&
        (counted_event_find(plan->events[0].event.name, !plan->config.events[0].includes_kernel,
                            &counted, error) != PAPI_NAME_RESOLVED ||
         !counter_start(&counter, &counted, COUNT_CHILDREN, error)))
        return false;
    g_clear_pointer(&climb->baseline, runner_free);
    climb->baseline = runner_new(workload, NULL, error);
    struct slice slice;
    if (!runner_run(climb->baseline, TRIAL_SECONDS, &slice, error))
        return false;
    const double before = is_time ? 0 : counter_read(&counter).value, start = now_seconds();
    if (!runner_run(climb->baseline, TRIAL_SECONDS, &slice, error))
        return false;
    climb->slice_seconds = now_seconds() - start;
    climb->events_per_second =
        is_time ? 1e9 : (counter_read(&counter).value - before) / slice.seconds;
    return workload->program == NULL || slice.seconds >= SHORTEST_COMMAND_SECONDS ||
           fail(error,
                "%s takes only %.0f ms of CPU time, too little for a moderate rate to interrupt.\n"
                "Give it more work; about a second is best.",
                workload->argv[0], 1000 * slice.seconds);
}

static bool choose_work(struct climb *climb, GError **error)
{
    struct workload *workload = &climb->sweep->workload;
    const double fewest_hz = workload->program != NULL ? REFERENCE_HZ : FEWEST_OWN_EVENTS_HZ;
    if (!size_up(climb, error))
        return false;
    if (workload->program == NULL && !(climb->events_per_second >= 100 * fewest_hz)) {
        workload->setup.is_mixed = true;
        if (!size_up(climb, error))
            return false;
    }
    return climb->events_per_second >= fewest_hz ||
           fail(error,
                "the workload makes only %.0f %s a second, too few for a sweep of thresholds.\n"
                "Name a command that makes more: prof-sample bench throttle -e EVENT ./app",
                climb->events_per_second, climb->sweep->plans->events[0].event.name);
}

static struct step *add_step(struct climb *climb, const struct plan *plan, uint64_t threshold,
                             const struct threshold_turns *reference, GError **error)
{
    struct plan exact = *plan;
    struct event_config *config = &exact.config.events[0];
    config->threshold = threshold;
    config->min_interval_ns = 0;
    config->follows_rate = false;
    config->keeps_period = true;
    config->fallback = SOURCE_NONE;

    struct step *step = g_new(struct step, 1);
    *step = (struct step){
        .rung = {threshold, config->is_time, climb->sweep->workload.program != NULL,
                 g_array_new(FALSE, FALSE, sizeof(struct turn))},
        .runner = runner_new(&climb->sweep->workload, &exact, error),
        .plan = plan,
        .reference = reference,
    };
    g_ptr_array_add(climb->steps, step);
    return step->runner != NULL ? step : NULL;
}

static bool add_steps(struct climb *climb, const struct plan *plan, GError **error)
{
    const double rate = climb->events_per_second;
    g_autoptr(GArray) thresholds = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (climb->sweep->has_one_threshold)
        g_array_append_val(thresholds, plan->config.events[0].threshold);
    else if (climb->sweep->workload.program != NULL)
        threshold_steps(rate / 100, rate / 20000, thresholds); /* Each row costs whole runs. */
    else if (event_is_cycles(&plan->events[0].event))
        threshold_steps(HIGHEST_CYCLES, LOWEST_CYCLES, thresholds);
    else
        threshold_steps(MIN(rate / 20, INT_MAX), rate / 260000, thresholds);

    const struct threshold_turns *reference = NULL;
    if (!plan->config.events[0].is_time) {
        struct step *step =
            add_step(climb, plan, (uint64_t)MAX(rate / REFERENCE_HZ, 1), NULL, error);
        if (step == NULL)
            return false;
        step->is_reference = true;
        reference = &step->rung;
    }
    for (guint i = 0; i < thresholds->len; i++)
        if (add_step(climb, plan, g_array_index(thresholds, uint64_t, i), reference, error) == NULL)
            return false;
    return true;
}

static bool run_baseline(struct climb *climb, double *work_per_second, GError **error)
{
    struct slice slice;
    if (!runner_run(climb->baseline, climb->slice_seconds, &slice, error))
        return false;
    *work_per_second = slice.work / slice.seconds;
    g_array_append_val(climb->baselines, *work_per_second);
    return true;
}

/* Round 0 is the warm-up, of which only a stall is kept. A command has had its own. */
static bool run_round(struct climb *climb, unsigned round, double start, GError **error)
{
    const bool is_own_work = climb->sweep->workload.program == NULL;
    double before, after;
    if (!run_baseline(climb, &before, error))
        return false;
    for (guint i = 0; i < climb->steps->len; i++) {
        struct step *step = climb->steps->pdata[i];
        if (step->has_stalled)
            continue;
        progress_show(MIN((now_seconds() - start) / climb->sweep->seconds,
                          (round + (double)i / climb->steps->len) / (FEWEST_ROUNDS + 1)),
                      round == 0 ? "warming up" : "measuring");
        struct turn turn;
        const int turns = step->is_reference && is_own_work ? REFERENCE_TURNS : 1;
        if (!runner_run(step->runner, turns * climb->slice_seconds, &turn.slice, error) ||
            !run_baseline(climb, &after, error))
            return false;
        turn.baseline = (before + after) / 2;
        before = after;
        step->has_stalled = turn.slice.stalled;
        if (round != 0 || step->has_stalled)
            g_array_append_val(step->rung.turns, turn);
    }
    return true;
}

static json_t *describe(const struct climb *climb)
{
    const struct workload *workload = &climb->sweep->workload;
    const struct estimate baseline =
        statistics_trimmed_mean((const void *)climb->baselines->data, climb->baselines->len);
    json_t *result = json_object(), *rows = json_array();
    row_set_text(result, "event", climb->sweep->plans->events[0].event.name);
    row_set_text(result, "threshold_unit",
                 climb->sweep->plans->config.events[0].is_time ? "nanoseconds" : "count");
    row_take_text(result, "workload",
                  workload->program != NULL  ? g_strjoinv(" ", (char **)workload->argv)
                  : workload->setup.is_mixed ? g_strdup("mixed work")
                                             : g_strdup("floating-point work"));
    row_set_text(result, "handler", workload->has_empty_handler ? "empty" : "full");
    if (workload->program == NULL) {
        row_set_count(result, "threads", workload->setup.threads);
        row_set_count(result, "depth", workload->setup.depth);
    }
    row_set_number(result, "baseline_work_per_second", baseline.value);
    row_set_number(result, "baseline_work_per_second_margin", baseline.margin);
    for (guint i = 0; i < climb->steps->len; i++) {
        const struct step *step = climb->steps->pdata[i];
        if (step->is_reference)
            continue;
        json_t *row = threshold_describe(&step->rung, step->reference, baseline.value);
        row_set_text(row, "source", source_name(step->plan->config.events[0].source));
        row_set_number(row, "kernel_throttle_records", runner_throttle_records(step->runner));
        json_array_append_new(rows, row);
    }
    row_set(result, "rows", rows);
    return result;
}

json_t *sweep_run(struct sweep *sweep, GError **error)
{
    const double start = now_seconds();
    g_auto(climb) climb = {
        .sweep = sweep,
        .steps = g_ptr_array_new_with_free_func(step_free),
        .baselines = g_array_new(FALSE, FALSE, sizeof(double)),
    };
    if (!choose_work(&climb, error))
        return NULL;
    for (size_t i = 0; i < sweep->plan_count; i++)
        if (!add_steps(&climb, &sweep->plans[i], error))
            return NULL;
    if (sweep->workload.program == NULL)
        climb.slice_seconds = CLAMP(sweep->seconds / (2.0 * WANTED_ROUNDS * climb.steps->len),
                                    SHORTEST_SLICE_SECONDS, LONGEST_SLICE_SECONDS);
    double round_seconds = 0;
    for (unsigned round = sweep->workload.program != NULL;
         round <= FEWEST_ROUNDS || now_seconds() + round_seconds < start + sweep->seconds;
         round++) {
        const double round_start = now_seconds();
        if (!run_round(&climb, round, start, error))
            return NULL;
        round_seconds = now_seconds() - round_start;
    }
    return describe(&climb);
}
