/*
 * `prof-sample bench overflow` records known programs through each source, as a user would, and
 * checks the recordings.
 */

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json_table.h"
#include "base/message.h"
#include "base/text.h"
#include "bench/workload/scenarios.h"
#include "bench/workload/trial.h"
#include "report/profile/profile.h"
#include "src/commands/bench.h"
#include "src/commands/common/measure_options.h"
#include "src/count/recorded_run.h"
#include "src/count/totals.h"
#include "src/record/events/machine.h"
#include "src/record/events/plan.h"
#include "src/record/session/helper_path.h"

enum {
    MOST_THREADS = 16,
    SHARE_TOLERANCE = 8, /* Points either side of scenario_first()'s 75%. */
    FEWEST_SAMPLES = 10, /* In one scenario. The slowest timer, at 100 Hz, gives twice that. */
    TOTAL_TOLERANCE_PERCENT = 5,
    OPTION_OWN_WORK = 0x200,
};

static const char TOTAL_CHECK[] = "samples add up to the count";

/* The first event's samples in one thread, between two execs. */
struct scenario_weights {
    double first, second, all; /* Weights, by the innermost function. */
    uint64_t samples;
};

struct scenario_samples {
    const struct profile *profile;
    struct scenario_weights threads[MOST_THREADS], sum;
    unsigned matching_threads; /* Those with enough samples, split about 75:25. */
};

static bool matches_scenario(const struct scenario_weights *weights)
{
    return weights->samples >= FEWEST_SAMPLES &&
           fabs(100 * weights->first / (weights->first + weights->second) - 75) <= SHARE_TOLERANCE;
}

static void add_tally(struct scenario_weights *weights, const struct profile_tally *tally,
                      const char *name)
{
    weights->all += (double)tally->weight;
    weights->first += strcmp(name, "scenario_first") == 0 ? (double)tally->weight : 0;
    weights->second += strcmp(name, "scenario_second") == 0 ? (double)tally->weight : 0;
    weights->samples += tally->samples;
}

/* With debug information, a scenario's work shows as a function inlined into it. */
static const char *innermost_symbol(const struct profile *profile, uint32_t node)
{
    while (node != 0 && profile->frames[profile->nodes[node].frame].is_inlined)
        node = profile->nodes[node].parent;
    return profile_node_function(profile, node)->name;
}

static struct scenario_samples sum_samples(const struct profile *profile)
{
    struct scenario_samples sampled = {.profile = profile};
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        if (tally->event != 0 || tally->samples == 0 || tally->thread >= MOST_THREADS)
            continue;
        add_tally(&sampled.threads[tally->thread], tally, innermost_symbol(profile, tally->node));
        add_tally(&sampled.sum, tally, innermost_symbol(profile, tally->node));
    }
    for (size_t i = 0; i < MOST_THREADS; i++)
        sampled.matching_threads += matches_scenario(&sampled.threads[i]);
    return sampled;
}

/* Returns whether a check passes, and describes what it found in *seen, to g_free(). */
typedef bool verifier(const struct scenario_samples *sampled, char **seen);

static bool verify_threads(const struct scenario_samples *sampled, char **seen)
{
    *seen = g_strdup_printf("%u of %d threads sampled from start to end", sampled->matching_threads,
                            SCENARIO_THREADS);
    return sampled->matching_threads == SCENARIO_THREADS;
}

static bool verify_events(const struct scenario_samples *sampled, char **seen)
{
    const struct profile *profile = sampled->profile;
    const uint64_t others = profile->event_count > 1 ? profile->events[1].samples : 0;
    *seen = g_strdup_printf("%d samples beside %d of %s", (int)sampled->sum.samples, (int)others,
                            profile->events[profile->event_count - 1].info.name);
    return sampled->matching_threads == 1 && others >= FEWEST_SAMPLES;
}

static bool verify_program_counter(const struct scenario_samples *sampled, char **seen)
{
    const struct scenario_weights *sum = &sampled->sum;
    const double inside = sum->first + sum->second;
    *seen = g_strdup_printf("%.0f%% inside two functions, split %.0f:%.0f for 75:25",
                            100 * inside / MAX(sum->all, 1), 100 * sum->first / MAX(inside, 1),
                            100 * sum->second / MAX(inside, 1));
    return matches_scenario(sum) && inside >= 0.85 * sum->all;
}

static bool verify_both_sides(const struct scenario_samples *sampled, char **seen)
{
    *seen = g_strdup_printf("%u of 2 sides sampled from start to end", sampled->matching_threads);
    return sampled->matching_threads == 2;
}

static bool verify_progress(const struct scenario_samples *sampled, char **seen)
{
    const struct profile *profile = sampled->profile;
    *seen = g_strdup_printf("finished, with %.0f%% overhead and %.0f%% throttled",
                            profile->overhead_percent, profile->throttle_percent);
    return sampled->sum.samples >= FEWEST_SAMPLES && sampled->sum.first > 0 &&
           profile->overhead_percent < 99;
}

static const struct check {
    const char *name, *scenario, *rate;
    bool adds_event;
    verifier *verify;
} CHECKS[] = {
    {"steady stream in each thread", "threads", "1k", false, verify_threads},
    {"several events at once", "faults", "1k", true, verify_events},
    {"right program counter", "plain", "1k", false, verify_program_counter},
    {"survives fork", "fork", "1k", false, verify_both_sides},
    {"survives exec", "exec", "1k", false, verify_both_sides},
    /* Walking that stack takes longer than the period. */
    {"progress under a slow handler", "deep", "100k", false, verify_progress},
};

struct overflow_bench {
    struct measure_options measure;
    GPtrArray *events;     /* Whose totals to check; empty for the usual ones. */
    const char *own_event; /* If this process is the target of totals_measure(). */
    char *folder;
    json_t *rows;
    unsigned failures;
};

static struct profile *record_scenario(const struct overflow_bench *bench,
                                       const struct check *check, const struct plan *plan,
                                       GError **error)
{
    const enum source_id source = plan->config.events[0].source;
    g_autofree char *program = helper_path(WORKLOAD_PROGRAM);
    g_autofree char *events = g_strconcat(plan->events[0].event.name,
                                          !check->adds_event       ? ""
                                          : source == SOURCE_TIMER ? ",cpu-clock"
                                                                   : ",page-faults@50",
                                          NULL);
    const char *const arguments[] = {"-e",       events,          "-F", check->rate, program,
                                     "scenario", check->scenario, NULL};
    return recorded_run(bench->folder, source, arguments, NULL, error);
}

enum result {
    RESULT_PASS,
    RESULT_FAIL,
    RESULT_SKIP,
};

/* Frees `seen`. Returns the row, which the bench owns. */
static json_t *add_row(struct overflow_bench *bench, enum source_id source, const char *event,
                       const char *check, enum result result, char *seen)
{
    static const char *const names[] = {"pass", "FAIL", "skip"};
    json_t *row = json_pack("{ss ss? ss ss}", "source", source_name(source), "event", event,
                            "check", check, "result", names[result]);
    row_take_text(row, "seen", seen);
    json_array_append_new(bench->rows, row);
    bench->failures += result == RESULT_FAIL;
    return row;
}

static char *describe_totals(const struct totals *totals, double error_percent)
{
    g_autofree char *sampled =
        totals->is_time ? text_seconds(totals->sampled / 1e9) : text_count(totals->sampled);
    g_autofree char *counted =
        totals->is_time ? text_seconds(totals->counted / 1e9) : text_count(totals->counted);
    return g_strdup_printf("%s sampled, %s counted (%+.1f%%)", sampled, counted, error_percent);
}

static void check_total(struct overflow_bench *bench, enum source_id source, const char *name)
{
    g_autoptr(GError) error = NULL;
    double threshold;
    if (!totals_choose_threshold(name, source, &threshold, &error)) {
        add_row(bench, source, name, TOTAL_CHECK, RESULT_SKIP, error_cause(error));
        return;
    }
    struct totals totals;
    if (!totals_measure(name, source, threshold, bench->folder, &totals, &error)) {
        add_row(bench, source, name, TOTAL_CHECK, RESULT_FAIL, error_cause(error));
        return;
    }
    const double error_percent = 100 * (totals.sampled / totals.counted - 1);
    json_t *row =
        add_row(bench, source, name, TOTAL_CHECK,
                fabs(error_percent) <= TOTAL_TOLERANCE_PERCENT ? RESULT_PASS : RESULT_FAIL,
                describe_totals(&totals, error_percent));
    row_set_number(row, "sampled", totals.sampled);
    row_set_number(row, "counted", totals.counted);
}

/* In user mode, where the count and every source agree on what is covered. */
static const char *usual_events(enum source_id source)
{
    if (source == SOURCE_TIMER)
        return "cpu-time";
    if (!machine_has_counters())
        return "cpu-time,page-faults:u";
    return source == SOURCE_PAPI ? "cpu-time,page-faults:u,PAPI_TOT_CYC:u,PAPI_TOT_INS:u,PAPI_BR_"
                                   "INS:u,PAPI_BR_MSP:u,PAPI_L1_DCM:u"
                                 : "cpu-time,page-faults:u,cycles:u,instructions:u,branches:u,"
                                   "branch-misses:u,L1-dcache-load-misses:u";
}

static void show_progress(enum source_id source, double share_of_source, const char *what)
{
    progress_show((source - 1 + share_of_source) / (SOURCE_COUNT - 1), what);
}

static void check_totals(struct overflow_bench *bench, enum source_id source, const char *list)
{
    g_auto(GStrv) names = event_split_list(list);
    for (guint i = 0; names[i] != NULL; i++) {
        show_progress(source, 0.5 + 0.5 * i / g_strv_length(names), names[i]);
        check_total(bench, source, g_strstrip(names[i]));
    }
}

static void check_scenario(struct overflow_bench *bench, const struct check *check,
                           const struct plan *plan)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = record_scenario(bench, check, plan, &error);
    char *seen = profile == NULL ? error_cause(error) : NULL;
    bool passes = false;
    if (profile != NULL) {
        const struct scenario_samples sampled = sum_samples(profile);
        passes = check->verify(&sampled, &seen);
    }
    add_row(bench, plan->config.events[0].source, plan->events[0].event.name, check->name,
            passes ? RESULT_PASS : RESULT_FAIL, seen);
}

static void check_source(struct overflow_bench *bench, enum source_id source)
{
    g_autoptr(GError) unusable = NULL;
    struct plan plan;
    /* Try cycles first for perf, since its default clock would test no hardware counter. */
    if ((source != SOURCE_PERF ||
         !plan_make(&(struct request){{"cycles"}, 1, .source = source}, NULL, &plan, NULL)) &&
        !plan_make(&(struct request){.source = source}, NULL, &plan, &unusable)) {
        add_row(bench, source, NULL, "all", RESULT_SKIP, error_cause(unusable));
        return;
    }
    const size_t count = G_N_ELEMENTS(CHECKS);
    for (size_t i = 0; i < count; i++) {
        show_progress(source, 0.5 * (double)i / (double)count, CHECKS[i].name);
        check_scenario(bench, &CHECKS[i], &plan);
    }
    check_totals(bench, source, usual_events(source));
}

/* Each through the source that a run would use, and in user mode unless it says otherwise. */
static bool check_named_events(struct overflow_bench *bench, GError **error)
{
    for (guint i = 0; i < bench->events->len; i++) {
        const char *name = bench->events->pdata[i];
        struct plan plan;
        progress_show((double)i / bench->events->len, name);
        if (!plan_make(&(struct request){{name}, 1, .source = SOURCE_NONE}, NULL, &plan, error))
            return false;
        const struct event *event = &plan.events[0].event;
        const bool leaves_modes_open =
            event->encoding.modes == 0 && !event_is_time(event) && !event_is_only_in_kernel(event);
        g_autofree char *exact = g_strconcat(event->name, leaves_modes_open ? ":u" : "", NULL);
        check_total(bench, plan.config.events[0].source, exact);
    }
    return true;
}

static bool check_sources(struct overflow_bench *bench, GError **error)
{
    struct plan usual;
    if (!plan_make(&(struct request){0}, NULL, &usual, error))
        return false;
    for (enum source_id source = SOURCE_NONE + 1; source <= SOURCE_TIMER; source++)
        if (!bench->measure.quick || source == usual.config.events[0].source)
            check_source(bench, source);
    return true;
}

static const struct argp_option OPTIONS[] = {
    {"event", 'e', "EVENT,...", 0, "Only compare these events' sampled totals with their counts.",
     0},
    {TOTALS_TARGET_OPTION, OPTION_OWN_WORK, "EVENT", OPTION_HIDDEN, NULL, 0},
    {0},
};

static void add_events(struct argp_state *state, const char *list)
{
    struct overflow_bench *bench = state->input;
    g_auto(GStrv) names = event_split_list(list);
    if (names[0] == NULL || strchr(list, '@') != NULL)
        argp_error(state, "-e takes events without thresholds, such as cycles,page-faults");
    for (char **name = names; *name != NULL; name++)
        g_ptr_array_add(bench->events, g_strdup(g_strstrip(*name)));
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type.
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct overflow_bench *bench = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &bench->measure;
    else if (key == 'e')
        add_events(state, argument);
    else if (key == OPTION_OWN_WORK)
        bench->own_event = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int bench_overflow(int argc, char **argv)
{
    static const struct argp argp = {OPTIONS, parse_option, NULL,
                                     "Checks that each source interrupts where and when it should, "
                                     "and that each event's samples "
                                     "add up to its count. Exits with 1 if a check fails. --quick "
                                     "checks only the source that a run would use.",
                                     .children = OPTIONS_JSON_AND_QUICK};
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    struct overflow_bench bench = {.events = events};
    argp_parse(&argp, argc, argv, 0, NULL, &bench);
    g_autoptr(GError) error = NULL;
    if (bench.own_event != NULL)
        return totals_run_target(bench.own_event, &error) ? EXIT_SUCCESS : print_failure(error);

    g_autofree char *folder = bench.folder = g_dir_make_tmp("prof-sample-XXXXXX", &error);
    if (folder == NULL)
        return print_failure(error);
    g_autoptr(Json) rows = bench.rows = json_array();
    const bool ran = (events->len != 0 ? check_named_events : check_sources)(&bench, &error);
    g_rmdir(folder);
    progress_end();
    if (!ran)
        return print_failure(error);

    static const struct json_column columns[] = {
        {"source", "source", COLUMN_TEXT}, {"event", "event", COLUMN_TEXT},
        {"check", "check", COLUMN_TEXT},   {"result", "result", COLUMN_TEXT},
        {"seen", "seen", COLUMN_NOTE},     {0},
    };
    g_autoptr(Json) result = json_pack("{sb sO}", "passed", bench.failures == 0, "rows", rows);
    if (bench.measure.json)
        print_json(result, stdout);
    else
        json_table_print(rows, columns, stdout);
    return bench.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
