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
#include "base/proc.h"
#include "bench/workload/scenarios.h"
#include "bench/workload/trial.h"
#include "report/profile/profile.h"
#include "src/commands/bench.h"
#include "src/commands/common/measure_options.h"
#include "src/record/events/plan.h"
#include "src/record/session/helper_path.h"

enum {
    MOST_THREADS = 16,
    SHARE_TOLERANCE = 8, /* Points either side of scenario_first()'s 75%. */
    FEWEST_SAMPLES = 10, /* In one scenario. The slowest timer, at 100 Hz, gives twice that. */
};

/* A scenario that takes longer than this is taken to be stuck. */
static const char MOST_SECONDS[] = "20";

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
    return sampled->sum.samples >= FEWEST_SAMPLES && profile->overhead_percent < 99;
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

static struct profile *record_scenario(const struct check *check, const struct plan *plan,
                                       const char *folder, GError **error)
{
    const enum source_id source = plan->config.events[0].source;
    g_autofree char *self = proc_own_program();
    g_autofree char *program = helper_path(WORKLOAD_PROGRAM);
    g_autofree char *path = g_build_filename(folder, "scenario.prof", NULL);
    g_autofree char *events = g_strconcat(plan->events[0].event.name,
                                          !check->adds_event       ? ""
                                          : source == SOURCE_TIMER ? ",cpu-clock"
                                                                   : ",page-faults@50",
                                          NULL);
    const char *argv[] = {
        "timeout", "-k1",      MOST_SECONDS,        self, "record", "-q", "-o",
        path,      "--source", source_name(source), "-e", events,   "-F", check->rate,
        program,   "scenario", check->scenario,     NULL};
    int status;
    g_autofree char *stderr_text = NULL;
    struct profile *profile = NULL;
    if (g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &stderr_text,
                     &status, error) &&
        g_spawn_check_wait_status(status, error))
        profile = profile_load((const char *[]){path, NULL},
                               &(struct profile_request){.with_lines = true}, error);
    else if (stderr_text != NULL)
        g_prefix_error(error, "%s", stderr_text);
    g_unlink(path);
    return profile;
}

static void add_row(json_t *rows, enum source_id source, const char *event, const char *check,
                    const char *result, char *seen)
{
    json_t *row = json_pack("{ss ss? ss ss}", "source", source_name(source), "event", event,
                            "check", check, "result", result);
    row_take_text(row, "seen", seen);
    json_array_append_new(rows, row);
}

/* Returns how many checks failed. */
static unsigned check_source(enum source_id source, const char *folder, json_t *rows)
{
    g_autoptr(GError) unusable = NULL;
    struct plan plan;
    /* Try cycles first for perf, since its default clock would test no hardware counter. */
    if ((source != SOURCE_PERF ||
         !plan_make(&(struct request){{"cycles"}, 1, .source = source}, NULL, &plan, NULL)) &&
        !plan_make(&(struct request){.source = source}, NULL, &plan, &unusable)) {
        add_row(rows, source, NULL, "all", "skip", error_cause(unusable));
        return 0;
    }
    unsigned failures = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(CHECKS); i++) {
        const size_t count = G_N_ELEMENTS(CHECKS);
        progress_show((double)((source - 1) * count + i) / (double)((SOURCE_COUNT - 1) * count),
                      CHECKS[i].name);
        g_autoptr(GError) error = NULL;
        g_autoptr(Profile) profile = record_scenario(&CHECKS[i], &plan, folder, &error);
        char *seen = profile == NULL ? error_cause(error) : NULL;
        bool passes = false;
        if (profile != NULL) {
            const struct scenario_samples sampled = sum_samples(profile);
            passes = CHECKS[i].verify(&sampled, &seen);
        }
        add_row(rows, source, plan.events[0].event.name, CHECKS[i].name, passes ? "pass" : "FAIL",
                seen);
        failures += !passes;
    }
    return failures;
}

int bench_overflow(int argc, char **argv)
{
    const struct measure_options options = measure_options_parse(
        argc, argv, OPTIONS_JSON_AND_QUICK,
        "Checks that each source interrupts where and when it should. Exits with 1 if one fails. "
        "--quick checks only the source that a run would use.");
    g_autoptr(GError) error = NULL;
    struct plan usual;
    g_autofree char *folder = NULL;
    if (!plan_make(&(struct request){0}, NULL, &usual, &error) ||
        (folder = g_dir_make_tmp("prof-sample-XXXXXX", &error)) == NULL)
        return print_failure(error);
    json_t *rows = json_array();
    unsigned failures = 0;
    for (enum source_id source = SOURCE_NONE + 1; source <= SOURCE_TIMER; source++)
        if (!options.quick || source == usual.config.events[0].source)
            failures += check_source(source, folder, rows);
    g_rmdir(folder);
    progress_end();

    static const struct json_column columns[] = {
        {"source", "source", COLUMN_TEXT}, {"event", "event", COLUMN_TEXT},
        {"check", "check", COLUMN_TEXT},   {"result", "result", COLUMN_TEXT},
        {"seen", "seen", COLUMN_NOTE},     {0},
    };
    g_autoptr(Json) result = json_pack("{sb so}", "passed", failures == 0, "rows", rows);
    if (options.json)
        print_json(result, stdout);
    else
        json_table_print(rows, columns, stdout);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
