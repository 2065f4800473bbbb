/* `prof-sample bench multiplex` compares multiplexed counts with those of each event alone. */

#include <math.h>
#include <papi.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/json_table.h"
#include "base/message.h"
#include "bench/statistics.h"
#include "bench/workload/work.h"
#include "src/commands/bench.h"
#include "src/commands/common/measure_options.h"
#include "src/count/counter.h"
#include "src/count/event_set.h"
#include "src/record/events/machine.h"
#include "src/record/events/papi_names.h"

enum {
    MOST_EVENTS = 9,
    REPEATS = 5,
    TURNS = 20, /* How often each event should get a counter in one repeat. */
    FEWEST_COUNTERS = 3,
    FEWEST_COUNTS = 100000,
    AREA_SIZE = 8 << 20,
    ALONE_DIVISOR = 4, /* An event alone counts all the time, so a quarter of the work will do. */
};
static const double MOST_SPREAD = 0.2;

enum method {
    BY_RESET,
    BY_STOP_AND_START,
    METHOD_COUNT
};

struct multiplex_bench {
    int set;
    size_t count;
    const char *names[MOST_EVENTS];
    struct work_area area;
    uint64_t units;
    double counts[METHOD_COUNT][MOST_EVENTS][REPEATS], alone[MOST_EVENTS];
};

static void work(struct multiplex_bench *bench, uint64_t units)
{
    for (uint64_t i = 0; i < units; i++)
        work_mixed(&bench->area);
}

static void add_if_countable(const char *name, const char *description G_GNUC_UNUSED,
                             enum papi_kind kind G_GNUC_UNUSED, void *context)
{
    struct multiplex_bench *bench = context;
    struct counted_event counted;
    if (bench->count < MOST_EVENTS &&
        counted_event_find(name, true, &counted, NULL) == EVENT_FOUND && counted.is_hardware &&
        counted.definition.term_count == 1 && counter_try(&counted, NULL) > 0 &&
        PAPI_add_named_event(bench->set, name) == PAPI_OK)
        bench->names[bench->count++] = g_intern_string(name);
}

/* False, with the reason, if there is nothing to multiplex. */
static bool choose_events(struct multiplex_bench *bench, GError **error)
{
    if (!papi_open(error))
        return false;
    if (!machine_has_counters())
        return fail(error, "%s, and software events never take turns", MACHINE_HAS_NO_COUNTERS);
    if ((bench->set = event_set_new(true)) == PAPI_NULL)
        return fail(error, "this PAPI does not multiplex");
    papi_visit_events(PAPI_KIND_NATIVE, add_if_countable, bench);
    return bench->count > 1 || fail(error, "fewer than two hardware events count here");
}

/*
 * Sets how many units of work give each event its TURNS. The kernel rotates the events by one at
 * each tick, unless the PMU's interval is set longer.
 */
static void scale_work(struct multiplex_bench *bench, bool quick)
{
    g_autofree char *setting = NULL;
    g_file_get_contents("/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms", &setting,
                        NULL, NULL);
    const double turn_ns =
        MAX((double)kernel_tick_ns(), setting != NULL ? 1e6 * g_ascii_strtod(setting, NULL) : 0);

    const uint64_t units = 1000;
    memset(bench->area.bytes, 1, bench->area.size);
    work(bench, units);
    const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    work(bench, units);
    const double unit_ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / (double)units;
    /* An event stays on for as many ticks as there are counters, which may each count as a turn. */
    const double ticks = TURNS * (double)bench->count / (quick ? FEWEST_COUNTERS : 1);
    bench->units = ALONE_DIVISOR * (1 + (uint64_t)(ticks * turn_ns / unit_ns / ALONE_DIVISOR));
}

static int count_together(struct multiplex_bench *bench, enum method method)
{
    int status = method == BY_RESET ? PAPI_start(bench->set) : PAPI_OK;
    long long counts[MOST_EVENTS] = {0};
    for (unsigned repeat = 0; repeat < REPEATS && status == PAPI_OK; repeat++) {
        progress_show((method * REPEATS + repeat) / (2.5 * REPEATS), "multiplexed");
        status = method == BY_RESET ? PAPI_reset(bench->set) : PAPI_start(bench->set);
        work(bench, bench->units);
        if (status == PAPI_OK)
            status = (method == BY_RESET ? PAPI_read : PAPI_stop)(bench->set, counts);
        for (size_t i = 0; i < bench->count; i++)
            bench->counts[method][i][repeat] = (double)counts[i];
    }
    return method == BY_RESET && status == PAPI_OK ? PAPI_stop(bench->set, counts) : status;
}

static double count_alone(struct multiplex_bench *bench, const char *name)
{
    progress_show(0.9, name);
    const int set = event_set_new(false);
    long long count = 0;
    bool counted = PAPI_add_named_event(set, name) == PAPI_OK && PAPI_start(set) == PAPI_OK;
    work(bench, bench->units / ALONE_DIVISOR);
    counted = counted && PAPI_stop(set, &count) == PAPI_OK;
    event_set_free(set);
    return counted ? ALONE_DIVISOR * (double)count : NAN;
}

/* Returns whether all passed. */
static bool add_rows(const struct multiplex_bench *bench, enum method method, json_t *rows)
{
    bool passed = true;
    for (size_t i = 0; i < bench->count; i++) {
        const struct spread spread = statistics_spread(bench->counts[method][i], REPEATS);
        const double relative = spread.deviation / fabs(spread.mean);
        /* The count alone is used too, so that an event that never got a counter is not ignored. */
        const bool is_rare = fmax(spread.mean, bench->alone[i]) < FEWEST_COUNTS;
        const bool passes = relative < MOST_SPREAD;
        json_t *row = json_pack("{ss ss ss}", "method", method == BY_RESET ? "reset" : "stop/start",
                                "event", bench->names[i], "result",
                                is_rare  ? "ignored"
                                : passes ? "pass"
                                         : "FAIL");
        row_set_number(row, "mean", spread.mean);
        row_set_number(row, "sdev_over_mean", relative);
        row_set_number(row, "alone", bench->alone[i]);
        row_set_number(row, "error_percent", 100 * (spread.mean / bench->alone[i] - 1));
        json_array_append_new(rows, row);
        passed &= is_rare || passes;
    }
    return passed;
}

static bool measure(struct multiplex_bench *bench, bool quick, json_t *result, GError **error)
{
    bench->area = work_area_new(AREA_SIZE);
    scale_work(bench, quick);
    int status = PAPI_OK;
    for (enum method method = 0; method < METHOD_COUNT && status == PAPI_OK; method++)
        status = count_together(bench, method);
    event_set_free(bench->set);
    for (size_t i = 0; i < bench->count && status == PAPI_OK; i++)
        bench->alone[i] = count_alone(bench, bench->names[i]);
    work_area_free(&bench->area);
    progress_end();
    if (status != PAPI_OK)
        return fail(error, "PAPI failed to multiplex: %s", PAPI_strerror(status));
    bool passed = true;
    for (enum method method = 0; method < METHOD_COUNT; method++)
        passed &= add_rows(bench, method, json_object_get(result, "rows"));
    row_set(result, "passed", json_boolean(passed));
    return true;
}

int bench_multiplex(int argc, char **argv)
{
    const struct measure_options options = measure_options_parse(
        argc, argv, OPTIONS_JSON_AND_QUICK,
        "Counts up to nine events at once through PAPI's multiplexing, five times by "
        "reset and five "
        "by stop and start. Exits with 1 if an event's sdev/mean is 0.20 or more.");
    static const struct json_column columns[] = {
        {"method", "method", COLUMN_TEXT}, {"event", "event", COLUMN_TEXT},
        {"mean", "mean", COLUMN_COUNT},    {"sdev/mean", "sdev_over_mean", COLUMN_DECIMAL},
        {"alone", "alone", COLUMN_COUNT},  {"error", "error_percent", COLUMN_PERCENT},
        {"result", "result", COLUMN_TEXT}, {0},
    };
    g_autoptr(GError) error = NULL;
    struct multiplex_bench bench = {0};
    const bool can = choose_events(&bench, &error);
    g_autoptr(Json) result = json_pack("{sb sn s[]}", "multiplexed", can, "passed", "rows");
    row_take_text(result, "reason", can ? NULL : error_cause(error));
    if (can && !measure(&bench, options.quick, result, &error))
        return print_failure(error);
    if (options.json)
        print_json(result, stdout);
    else if (can)
        json_table_print(json_object_get(result, "rows"), columns, stdout);
    else
        printf("Nothing can be multiplexed: %s.\n", row_text(result, "reason"));
    return json_is_false(json_object_get(result, "passed")) ? EXIT_FAILURE : EXIT_SUCCESS;
}
