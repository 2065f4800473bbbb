/* `prof-sample bench timers` times reads of counters and clocks, and region annotations. */

#include <math.h>
#include <papi.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/json_table.h"
#include "base/message.h"
#include "bench/region_cost.h"
#include "src/commands/bench.h"
#include "src/commands/common/measure_options.h"
#include "src/count/counter.h"
#include "src/count/event_set.h"
#include "src/record/events/papi_names.h"

enum {
    READS = 100000,
    QUICK_READS = 10000,
    LONGEST_WAIT_NS = 30000000, /* For a clock to move at all. */
};

/* Reads a clock or a counter. `handle` is a clock's id, a descriptor, an event set or a flag. */
typedef int64_t read_function(int handle);

static int64_t read_clock(int clock)
{
    return (int64_t)clock_ns(clock);
}

static int64_t read_usage(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (int64_t)(timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime));
}

static int64_t read_papi_clock(int is_virtual)
{
    return is_virtual ? PAPI_get_virt_nsec() : PAPI_get_real_nsec();
}

static int64_t read_papi(int set)
{
    long long value = 0;
    PAPI_read(set, &value);
    return value;
}

static int64_t read_perf(int fd)
{
    int64_t reading[3] = {0};
    (void)!read(fd, reading, sizeof reading);
    return reading[0];
}

/* Adds the cost of a read, and the "min", "mean" and "max" difference between two in a row. */
static void read_back_to_back(json_t *row, read_function *read_one, int handle, unsigned reads)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    read_one(handle);
    const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const int64_t first = read_one(handle);
    int64_t before = first;
    for (unsigned i = 0; i < reads; i++) {
        const int64_t now = read_one(handle);
        least = MIN(least, now - before);
        most = MAX(most, now - before);
        before = now;
    }
    row_set_number(row, "seconds_per_read",
                   (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / 1e9 / (reads + 1));
    row_set(row, "min", json_integer(least));
    row_set_number(row, "mean", (double)(before - first) / reads);
    row_set(row, "max", json_integer(most));
}

static double smallest_step(read_function *read_one, int handle)
{
    double least = NAN;
    const uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + LONGEST_WAIT_NS;
    for (int steps = 0; steps < 1000 && clock_ns(CLOCK_MONOTONIC) < end_ns; steps++) {
        const int64_t before = read_one(handle);
        int64_t now = before;
        for (unsigned tries = 1;
             now == before && (tries % 1024 != 0 || clock_ns(CLOCK_MONOTONIC) < end_ns); tries++)
            now = read_one(handle);
        if (now > before)
            least = fmin(least, (double)(now - before) / 1e9);
    }
    return least;
}

static json_t *time_clocks(unsigned reads)
{
#define CLOCK(name)                                                                                \
    {                                                                                              \
#name, read_clock, name                                                                    \
    }
    static const struct {
        const char *name;
        read_function *read;
        int handle;
    } clocks[] = {
        CLOCK(CLOCK_MONOTONIC),
        CLOCK(CLOCK_MONOTONIC_RAW),
        CLOCK(CLOCK_MONOTONIC_COARSE),
        CLOCK(CLOCK_REALTIME),
        CLOCK(CLOCK_BOOTTIME),
        CLOCK(CLOCK_THREAD_CPUTIME_ID),
        CLOCK(CLOCK_PROCESS_CPUTIME_ID),
        {"getrusage", read_usage, RUSAGE_SELF},
        {"PAPI_get_real_nsec", read_papi_clock, false},
        {"PAPI_get_virt_nsec", read_papi_clock, true},
    };
    json_t *rows = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
        if (clocks[i].read == read_papi_clock && !papi_open(NULL))
            continue;
        progress_show((double)i / G_N_ELEMENTS(clocks), clocks[i].name);
        json_t *row = json_pack("{ss}", "name", clocks[i].name);
        struct timespec stated;
        const bool is_stated =
            clocks[i].read == read_clock && clock_getres(clocks[i].handle, &stated) == 0;
        row_set_number(row, "resolution_seconds", is_stated ? (double)stated.tv_nsec / 1e9 : NAN);
        row_set_number(row, "smallest_step_seconds",
                       smallest_step(clocks[i].read, clocks[i].handle));
        read_back_to_back(row, clocks[i].read, clocks[i].handle, reads);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *add_counter_row(json_t *rows, const char *call, const char *event)
{
    json_t *row = json_pack("{ss ss}", "call", call, "event", event);
    json_array_append_new(rows, row);
    return row;
}

/* Adds a row for read() and one for PAPI_read(). Returns NULL, or why one failed, to g_free(). */
static char *time_counter(json_t *rows, const char *name, const char *papi_name, unsigned reads)
{
    g_autoptr(GError) error = NULL;
    struct counted_event counted;
    struct counter counter;
    if (counted_event_find(name, true, &counted, &error) != EVENT_FOUND ||
        !counter_start(&counter, &counted, COUNT_THIS_THREAD, &error))
        return error_cause(error);
    read_back_to_back(add_counter_row(rows, "perf read", name), read_perf, counter.fds[0], reads);
    counter_stop(&counter);

    if (!papi_open(&error))
        return error_cause(error);
    const int set = event_set_new(false);
    int status = PAPI_add_named_event(set, papi_name);
    if (status == PAPI_OK && (status = PAPI_start(set)) == PAPI_OK)
        read_back_to_back(add_counter_row(rows, "PAPI_read", papi_name), read_papi, set, reads);
    event_set_free(set);
    return status == PAPI_OK
               ? NULL
               : g_strdup_printf("PAPI cannot count %s: %s", papi_name, PAPI_strerror(status));
}

static void time_counters(json_t *result, unsigned reads)
{
    static const char *const events[][2] = {{"cycles", "PAPI_TOT_CYC"},
                                            {"instructions", "PAPI_TOT_INS"},
                                            {"cpu-time", "perf::TASK-CLOCK"}};
    json_t *rows = json_array(), *notes = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        g_autofree char *reason = time_counter(rows, events[i][0], events[i][1], reads);
        g_autoptr(Json) note = json_string(reason);
        if (note != NULL && !json_equal(note, json_array_get(notes, 0)))
            json_array_append(notes, note);
    }
    row_set(result, "counters", rows);
    row_set(result, "unavailable", notes);
}

static json_t *time_regions(void)
{
    static const struct {
        const char *name;
        enum region_cost_mode mode;
    } states[] = {{"not recording", REGIONS_NOT_RECORDED},
                  {"profiled", REGIONS_PROFILED},
                  {"traced", REGIONS_TRACED}};
    json_t *rows = json_array();
    struct region_cost cost;
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        if (region_cost_measure(states[i].mode, &cost))
            json_array_append_new(rows,
                                  json_pack("{ss sf sf sf}", "state", states[i].name,
                                            "entry_seconds", cost.entry / 1e9, "exit_seconds",
                                            cost.exit / 1e9, "pair_seconds", cost.pair / 1e9));
    return rows;
}

static void print_text(const json_t *result)
{
    static const struct json_column counters[] = {
        {"counter", "call", COLUMN_TEXT},
        {"event", "event", COLUMN_TEXT},
        {"cost", "seconds_per_read", COLUMN_SECONDS},
        {"between reads: min", "min", COLUMN_COUNT},
        {"mean", "mean", COLUMN_COUNT},
        {"max", "max", COLUMN_COUNT},
        {0},
    };
    static const struct json_column clocks[] = {
        {"clock", "name", COLUMN_TEXT},
        {"cost", "seconds_per_read", COLUMN_SECONDS},
        {"stated resolution", "resolution_seconds", COLUMN_SECONDS},
        {"smallest step", "smallest_step_seconds", COLUMN_SECONDS},
        {0},
    };
    static const struct json_column regions[] = {
        {"region", "state", COLUMN_TEXT},
        {"entry", "entry_seconds", COLUMN_SECONDS},
        {"exit", "exit_seconds", COLUMN_SECONDS},
        {"pair", "pair_seconds", COLUMN_SECONDS},
        {0},
    };
    json_table_print(json_object_get(result, "counters"), counters, stdout);
    const json_t *notes = json_object_get(result, "unavailable");
    for (size_t i = 0; i < json_array_size(notes); i++)
        printf("%s.\n", json_string_value(json_array_get(notes, i)));
    putchar('\n');
    json_table_print(json_object_get(result, "clocks"), clocks, stdout);
    putchar('\n');
    json_table_print(json_object_get(result, "regions"), regions, stdout);
}

int bench_timers(int argc, char **argv)
{
    const struct measure_options options = measure_options_parse(
        argc, argv, OPTIONS_JSON_AND_QUICK,
        "Times back-to-back reads of counters and clocks, and a region's entry and exit.");
    const unsigned reads = options.quick ? QUICK_READS : READS;
    g_autoptr(Json) result = json_pack("{si}", "reads", reads);
    time_counters(result, reads);
    row_set(result, "clocks", time_clocks(reads));
    row_set(result, "regions", time_regions());
    progress_end();
    if (options.json)
        print_json(result, stdout);
    else
        print_text(result);
    return EXIT_SUCCESS;
}
