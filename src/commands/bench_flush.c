/* `prof-sample bench flush` times the flush of traced regions. */

#include "src/commands/bench.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <jansson.h>

#include "base/arguments.h"
#include "base/error.h"
#include "base/json.h"
#include "base/message.h"
#include "region/prof-sample.h"
#include "region/shared/clock.h"

enum {
    MAX_ATTRIBUTES = 1000,
    MAX_CHANNELS = 64,
    MAX_THREADS = 1024,
    MAX_ITERATIONS = 200000000, /* Over all channels; about 2 GB of trace. */
};

struct bench_flush_options {
    guint64 iterations;
    guint64 attributes;
    guint64 channels;
    guint64 threads;
    bool write;
    bool json;
};

/* One thread's part of the loop. `end` is exclusive. */
struct iteration_range {
    const struct bench_flush_options *options;
    guint64 first;
    guint64 end;
};

struct flush_result {
    int64_t snapshots;
    double seconds;
    int64_t bytes;
};

static void *run_iterations(void *data)
{
    const struct iteration_range *range = data;
    char key[32];
    for (guint64 i = 0; i < range->options->attributes; i++) {
        snprintf(key, sizeof key, "extra %d", (int)i);
        PROF_ATTRIBUTE_BEGIN_INT(key, (int64_t)i);
    }
    PROF_LOOP_BEGIN("loop");
    for (guint64 i = range->first; i < range->end; i++) {
        PROF_ITERATION("loop", i);
    }
    PROF_LOOP_END("loop");
    for (guint64 i = range->options->attributes; i-- > 0;) {
        snprintf(key, sizeof key, "extra %d", (int)i);
        PROF_ATTRIBUTE_END(key);
    }
    return NULL;
}

static bool fill(const struct bench_flush_options *options, GError **error)
{
    struct iteration_range ranges[MAX_THREADS];
    GThread *threads[MAX_THREADS];
    guint64 started = 0;
    for (; started < options->threads; started++) {
        ranges[started] =
            (struct iteration_range){options, options->iterations * started / options->threads,
                                     options->iterations * (started + 1) / options->threads};
        threads[started] = g_thread_try_new("fill", run_iterations, &ranges[started], error);
        if (threads[started] == NULL)
            break;
    }
    for (guint64 i = 0; i < started; i++)
        g_thread_join(threads[i]);
    return started == options->threads;
}

/* Reads all that a snapshot says: its type, time, name, region and each attribute. */
static void read_snapshot(const prof_snapshot *snapshot, void *checksum)
{
    const int64_t *integers;
    const size_t count = prof_snapshot_attributes(snapshot, NULL, NULL, &integers);
    uint64_t sum = prof_snapshot_get_type(snapshot) + prof_snapshot_time_ns(snapshot) +
                   (uint8_t)*prof_snapshot_name(snapshot) +
                   (prof_snapshot_region(snapshot, 0) != NULL);
    for (size_t i = 0; i < count; i++)
        sum += (uint64_t)integers[i];
    *(uint64_t *)checksum += sum;
}

/* Flushes to the file `path`, or to a callback if that is NULL, and adds the cost to *result. */
static bool time_flush(prof_channel *channel, const char *path, int64_t expected,
                       struct flush_result *result, GError **error)
{
    uint64_t checksum = 0;
    const uint64_t start = clock_ns(CLOCK_MONOTONIC);
    int64_t count = path != NULL ? prof_channel_write(channel, path)
                                 : prof_channel_flush(channel, read_snapshot, &checksum);
    result->seconds += (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e9;

    GStatBuf status;
    if (path != NULL && count >= 0 && g_stat(path, &status) == 0) {
        result->bytes += status.st_size;
        count = prof_recording_read(path, NULL, NULL);
        g_unlink(path);
    }
    if (count < 0)
        return fail(error, "%s", prof_error());
    if (count != expected)
        return fail(error, "%" PRId64 " snapshots of %" PRId64 " came back; is memory short?",
                    count, expected);
    result->snapshots += count;
    return true;
}

static bool measure(const struct bench_flush_options *options, const char *path,
                    struct flush_result *result, GError **error)
{
    prof_channel *channels[MAX_CHANNELS] = {0};
    bool ok = true;
    for (guint64 i = 0; i < options->channels && ok; i++) {
        channels[i] = prof_channel_create(PROF_TRACE);
        if (channels[i] == NULL || prof_channel_set_limit(channels[i], SIZE_MAX) != 0 ||
            prof_channel_start(channels[i]) != 0)
            ok = fail(error, "%s", prof_error());
    }
    ok = ok && fill(options, error);
    const guint64 pairs = options->iterations + options->threads * (options->attributes + 1);
    for (guint64 i = 0; i < options->channels; i++) {
        ok = ok && time_flush(channels[i], path, (int64_t)(2 * pairs), result, error);
        prof_channel_destroy(channels[i]);
    }
    return ok;
}

static void print_result(const struct bench_flush_options *options,
                         const struct flush_result *result)
{
    const double microseconds = result->seconds * 1e6 / (double)result->snapshots;
    const double bytes = (double)result->bytes / (double)result->snapshots;
    if (options->json) {
        json_t *object =
            json_pack("{sI sI sI sI sb sI sf sf so}", "iterations", (json_int_t)options->iterations,
                      "attributes", (json_int_t)options->attributes, "channels",
                      (json_int_t)options->channels, "threads", (json_int_t)options->threads,
                      "write", options->write, "snapshots", (json_int_t)result->snapshots,
                      "seconds", result->seconds, "microseconds_per_snapshot", microseconds,
                      "bytes_per_snapshot", options->write ? json_real(bytes) : json_null());
        print_json(object, stdout);
        json_decref(object);
        return;
    }
    printf("Flush to %s\n", options->write ? "a recording, which was then read back"
                                           : "a callback that reads each snapshot");
    printf("  iterations %" PRIu64 ", attributes %" PRIu64 ", channels %" PRIu64
           ", threads %" PRIu64 "\n\n",
           options->iterations, options->attributes, options->channels, options->threads);
    printf("  snapshots           %12" PRId64 "\n", result->snapshots);
    printf("  seconds             %12.6f\n", result->seconds);
    printf("  µs per snapshot     %12.4f\n", microseconds);
    if (options->write)
        printf("  bytes per snapshot  %12.2f\n", bytes);
}

enum {
    OPTION_ITERATIONS = 256,
    OPTION_ATTRIBUTES,
    OPTION_CHANNELS,
    OPTION_THREADS,
    OPTION_WRITE,
    OPTION_JSON,
    OPTION_QUICK,
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct bench_flush_options *options = state->input;
    switch (key) {
    case OPTION_ITERATIONS:
        options->iterations = argument_number(state, "--iterations", argument, 1, MAX_ITERATIONS);
        return 0;
    case OPTION_ATTRIBUTES:
        options->attributes = argument_number(state, "--attributes", argument, 0, MAX_ATTRIBUTES);
        return 0;
    case OPTION_CHANNELS:
        options->channels = argument_number(state, "--channels", argument, 1, MAX_CHANNELS);
        return 0;
    case OPTION_THREADS:
        options->threads = argument_number(state, "--threads", argument, 1, MAX_THREADS);
        return 0;
    case OPTION_WRITE:
        options->write = true;
        return 0;
    case OPTION_JSON:
        options->json = true;
        return 0;
    case OPTION_QUICK:
        return 0;
    case ARGP_KEY_END:
        if (options->iterations * options->channels > MAX_ITERATIONS)
            argp_error(state, "--iterations times --channels may be at most %d", MAX_ITERATIONS);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int bench_flush(int argc, char **argv)
{
    static const struct argp_option known_options[] = {
        {"iterations", OPTION_ITERATIONS, "N", 0, "Of the loop, two snapshots each (900000)", 0},
        {"attributes", OPTION_ATTRIBUTES, "N", 0, "Further attributes in every snapshot (10)", 0},
        {"channels", OPTION_CHANNELS, "N", 0, "Tracing channels, flushed in turn (1)", 0},
        {"threads", OPTION_THREADS, "N", 0, "Threads that share the loop (1)", 0},
        {"write", OPTION_WRITE, NULL, 0, "Flush to a recording in TMPDIR, not to a callback", 0},
        {"json", OPTION_JSON, NULL, 0, "Print JSON", 0},
        {"quick", OPTION_QUICK, NULL, OPTION_HIDDEN, "It always is", 0},
        {0},
    };
    static const struct argp argp = {
        .options = known_options,
        .parser = parse_option,
        .doc = "Fills tracing channels from an annotated loop, then times their flush.",
    };
    struct bench_flush_options options = {
        .iterations = 900000, .attributes = 10, .channels = 1, .threads = 1};
    argp_parse(&argp, argc, argv, 0, NULL, &options);

    g_autoptr(GError) error = NULL;
    g_autofree char *folder = options.write ? g_dir_make_tmp("prof-sample-XXXXXX", &error) : NULL;
    if (error != NULL)
        return print_failure(error);
    g_autofree char *path = options.write ? g_build_filename(folder, "flush.prof", NULL) : NULL;
    struct flush_result result = {0};
    const bool ok = measure(&options, path, &result, &error);
    if (folder != NULL)
        g_rmdir(folder);
    if (!ok)
        return print_failure(error);
    print_result(&options, &result);
    return EXIT_SUCCESS;
}
