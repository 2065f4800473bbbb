#include "src/sweep/sweep.h"

#include <math.h>

#include "base/error.h"
#include "base/message.h"
#include "bench/statistics.h"
#include "src/count/counter.h"
#include "src/sweep/figures.h"

enum {
    REFERENCE_HZ = 90,
    REFERENCE_TURNS = 4, /* Its slices are this many times longer: every row depends on it. */
    FEWEST_ROUNDS = 3,
    WANTED_ROUNDS = 25,
    FEWEST_BUILT_IN_EVENTS_HZ = 2000,
    HIGHEST_CYCLES = 200000000,
    LOWEST_CYCLES = 5000,
};

/*
 * Short slices let the baselines track changes in the machine's speed. But the kernel lifts its
 * throttle whenever a thread wakes, so a slice should last many ticks.
 */
static const double SHORTEST_SLICE_SECONDS = 0.01, LONGEST_SLICE_SECONDS = 0.05;
static const double TRIAL_SECONDS = 0.05, SHORTEST_COMMAND_SECONDS = 0.05;

/*
 * One threshold of one source. Each gives a row, except a source's reference point, which
 * interrupts at about REFERENCE_HZ to find the event's rate without throttling.
 */
struct sweep_point {
    struct threshold_turns measured;
    struct runner *runner;
    const struct plan *plan;
    const struct threshold_turns *reference;
    bool is_reference, has_stalled;
};

typedef struct sweep_state {
    struct sweep *sweep;
    struct runner *baseline;
    GPtrArray *points;
    GArray *baselines; /* The work per second of each undisturbed slice. */
    double slice_seconds, events_per_second;
} sweep_state;

static void point_free(void *data)
{
    struct sweep_point *point = data;
    g_clear_pointer(&point->runner, runner_free);
    g_array_unref(point->measured.turns);
    g_free(point);
}

static void sweep_state_clear(struct sweep_state *state)
{
    g_clear_pointer(&state->baseline, runner_free);
    g_ptr_array_unref(state->points);
    g_array_unref(state->baselines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sweep_state, sweep_state_clear)

static double now_seconds(void)
{
    return (double)g_get_monotonic_time() / 1e6;
}

/* Starts the baseline runner, warms it up, and measures how many events it makes a second. */
static bool calibrate(struct sweep_state *state, GError **error)
{
    const struct plan *plan = state->sweep->plans;
    const struct workload *workload = &state->sweep->workload;
    const bool is_time = plan->config.events[0].is_time;
    struct counted_event counted;
    g_auto(counter) counter = {0};
    if (!is_time &&
        (counted_event_find(plan->events[0].event.name, !plan->config.events[0].includes_kernel,
                            &counted, error) != EVENT_FOUND ||
         !counter_start(&counter, &counted, COUNT_CHILDREN, error)))
        return false;
    g_clear_pointer(&state->baseline, runner_free);
    state->baseline = runner_new(workload, NULL, error);
    struct slice slice;
    if (!runner_run(state->baseline, TRIAL_SECONDS, &slice, error))
        return false;
    const double before = is_time ? 0 : counter_read(&counter).value, start = now_seconds();
    if (!runner_run(state->baseline, TRIAL_SECONDS, &slice, error))
        return false;
    state->slice_seconds = now_seconds() - start;
    state->events_per_second =
        is_time ? 1e9 : (counter_read(&counter).value - before) / slice.seconds;
    return workload->program == NULL || slice.seconds >= SHORTEST_COMMAND_SECONDS ||
           fail(error,
                "%s takes only %.0f ms of CPU time, too little for a moderate rate to interrupt.\n"
                "Give it more work; about a second is best.",
                workload->argv[0], 1000 * slice.seconds);
}

/* Switches the built-in work to the mixed kind if floating-point work makes too few events. */
static bool choose_work(struct sweep_state *state, GError **error)
{
    struct workload *workload = &state->sweep->workload;
    const double fewest_hz = workload->program != NULL ? REFERENCE_HZ : FEWEST_BUILT_IN_EVENTS_HZ;
    if (!calibrate(state, error))
        return false;
    if (workload->program == NULL && !(state->events_per_second >= 100 * fewest_hz)) {
        workload->setup.is_mixed = true;
        if (!calibrate(state, error))
            return false;
    }
    return state->events_per_second >= fewest_hz ||
           fail(error,
                "the workload makes only %.0f %s a second, too few for a sweep of thresholds.\n"
                "Name a command that makes more: prof-sample bench throttle -e EVENT ./app",
                state->events_per_second, state->sweep->plans->events[0].event.name);
}

static struct sweep_point *add_point(struct sweep_state *state, const struct plan *plan,
                                     uint64_t threshold, const struct threshold_turns *reference,
                                     GError **error)
{
    struct plan exact = *plan;
    struct event_config *config = &exact.config.events[0];
    config->threshold = threshold;
    config->min_interval_ns = 0;
    config->follows_rate = false;
    config->keeps_period = true;
    config->fallback = SOURCE_NONE;

    struct sweep_point *point = g_new(struct sweep_point, 1);
    *point = (struct sweep_point){
        .measured = {threshold, config->is_time, state->sweep->workload.program != NULL,
                     g_array_new(FALSE, FALSE, sizeof(struct turn))},
        .runner = runner_new(&state->sweep->workload, &exact, error),
        .plan = plan,
        .reference = reference,
    };
    g_ptr_array_add(state->points, point);
    return point->runner != NULL ? point : NULL;
}

static bool add_points(struct sweep_state *state, const struct plan *plan, GError **error)
{
    const double rate = state->events_per_second;
    g_autoptr(GArray) thresholds = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (state->sweep->has_one_threshold)
        g_array_append_val(thresholds, plan->config.events[0].threshold);
    else if (state->sweep->workload.program != NULL)
        threshold_steps(rate / 100, rate / 20000, thresholds); /* Each row costs whole runs. */
    else if (event_is_cycles(&plan->events[0].event))
        threshold_steps(HIGHEST_CYCLES, LOWEST_CYCLES, thresholds);
    else
        threshold_steps(MIN(rate / 20, INT_MAX), rate / 260000, thresholds);

    const struct threshold_turns *reference = NULL;
    if (!plan->config.events[0].is_time) {
        struct sweep_point *point =
            add_point(state, plan, (uint64_t)MAX(rate / REFERENCE_HZ, 1), NULL, error);
        if (point == NULL)
            return false;
        point->is_reference = true;
        reference = &point->measured;
    }
    for (guint i = 0; i < thresholds->len; i++)
        if (add_point(state, plan, g_array_index(thresholds, uint64_t, i), reference, error) ==
            NULL)
            return false;
    return true;
}

static bool run_baseline(struct sweep_state *state, double *work_per_second, GError **error)
{
    struct slice slice;
    if (!runner_run(state->baseline, state->slice_seconds, &slice, error))
        return false;
    *work_per_second = slice.work / slice.seconds;
    g_array_append_val(state->baselines, *work_per_second);
    return true;
}

/*
 * Round 0 is the warm-up, of which only a stall is kept. A command skips it, having run in
 * calibrate().
 */
static bool run_round(struct sweep_state *state, unsigned round, double start, GError **error)
{
    const bool is_built_in_work = state->sweep->workload.program == NULL;
    double before, after;
    if (!run_baseline(state, &before, error))
        return false;
    for (guint i = 0; i < state->points->len; i++) {
        struct sweep_point *point = state->points->pdata[i];
        if (point->has_stalled)
            continue;
        progress_show(MIN((now_seconds() - start) / state->sweep->seconds,
                          (round + (double)i / state->points->len) / (FEWEST_ROUNDS + 1)),
                      round == 0 ? "warming up" : "measuring");
        struct turn turn;
        const int turns = point->is_reference && is_built_in_work ? REFERENCE_TURNS : 1;
        if (!runner_run(point->runner, turns * state->slice_seconds, &turn.slice, error) ||
            !run_baseline(state, &after, error))
            return false;
        turn.baseline = (before + after) / 2;
        before = after;
        point->has_stalled = turn.slice.stalled;
        if (round != 0 || point->has_stalled)
            g_array_append_val(point->measured.turns, turn);
    }
    return true;
}

static json_t *describe(const struct sweep_state *state)
{
    const struct workload *workload = &state->sweep->workload;
    const struct estimate baseline =
        statistics_trimmed_mean((const void *)state->baselines->data, state->baselines->len);
    json_t *result = json_object(), *rows = json_array();
    row_set_text(result, "event", state->sweep->plans->events[0].event.name);
    row_set_text(result, "threshold_unit",
                 state->sweep->plans->config.events[0].is_time ? "nanoseconds" : "count");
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
    for (guint i = 0; i < state->points->len; i++) {
        const struct sweep_point *point = state->points->pdata[i];
        if (point->is_reference)
            continue;
        json_t *row = threshold_describe(&point->measured, point->reference, baseline.value);
        row_set_text(row, "source", source_name(point->plan->config.events[0].source));
        row_set_number(row, "kernel_throttle_records", runner_throttle_records(point->runner));
        json_array_append_new(rows, row);
    }
    row_set(result, "rows", rows);
    return result;
}

json_t *sweep_run(struct sweep *sweep, GError **error)
{
    const double start = now_seconds();
    g_auto(sweep_state) state = {
        .sweep = sweep,
        .points = g_ptr_array_new_with_free_func(point_free),
        .baselines = g_array_new(FALSE, FALSE, sizeof(double)),
    };
    if (!choose_work(&state, error))
        return NULL;
    for (size_t i = 0; i < sweep->plan_count; i++)
        if (!add_points(&state, &sweep->plans[i], error))
            return NULL;
    if (sweep->workload.program == NULL)
        state.slice_seconds = CLAMP(sweep->seconds / (2.0 * WANTED_ROUNDS * state.points->len),
                                    SHORTEST_SLICE_SECONDS, LONGEST_SLICE_SECONDS);
    double round_seconds = 0;
    for (unsigned round = sweep->workload.program != NULL;
         round <= FEWEST_ROUNDS || now_seconds() + round_seconds < start + sweep->seconds;
         round++) {
        const double round_start = now_seconds();
        if (!run_round(&state, round, start, error))
            return NULL;
        round_seconds = now_seconds() - round_start;
    }
    return describe(&state);
}
