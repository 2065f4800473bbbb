/* `prof-sample trace` prints the snapshots that a program's channel wrote. */

#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>

#include "base/text.h"
#include "region/prof-sample.h"
#include "src/commands/common/command.h"

struct trace_options {
    bool json;
    const char *path;
};

enum {
    OPTION_JSON = 256
};

static const char *const type_names[] = {
    [PROF_SNAPSHOT_BEGIN] = "begin",
    [PROF_SNAPSHOT_END] = "end",
    [PROF_SNAPSHOT_ATTRIBUTE_BEGIN] = "attribute-begin",
    [PROF_SNAPSHOT_ATTRIBUTE_END] = "attribute-end",
    [PROF_SNAPSHOT_TOTAL] = "total",
};

static bool is_plain(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return *text == '\0';
}

static void append_text(GString *line, const char *text)
{
    g_autofree char *printable = is_plain(text) ? NULL : text_printable(text);
    g_string_append(line, printable != NULL ? printable : text);
}

static void append_json(GString *line, const char *text)
{
    if (is_plain(text) && strpbrk(text, "\"\\") == NULL) {
        g_string_append_c(line, '"');
        g_string_append(line, text);
        g_string_append_c(line, '"');
        return;
    }
    g_autofree char *printable = text_printable(text);
    json_t *string = json_string(printable);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    g_string_append(line, quoted);
    free(quoted);
    json_decref(string);
}

#define APPEND_NUMBERS(line, ...)                                                                  \
    do {                                                                                           \
        char numbers[160];                                                                         \
        snprintf(numbers, sizeof numbers, __VA_ARGS__);                                            \
        g_string_append(line, numbers);                                                            \
    } while (0)

/* What differs between the text and the JSON output. */
struct layout {
    void (*append)(GString *line, const char *text);
    const char *between_regions;
    const char *between_attributes;
    char before_value;
};

static void append_path(GString *line, const prof_snapshot *snapshot, const struct layout *layout,
                        const char *(*part)(const prof_snapshot *, size_t))
{
    for (size_t level = prof_snapshot_depth(snapshot); level-- > 0;) {
        layout->append(line, part(snapshot, level));
        g_string_append(line, level > 0 ? layout->between_regions : "");
    }
}

static void append_attributes(GString *line, const prof_snapshot *snapshot,
                              const struct layout *layout)
{
    const char *const *keys;
    const char *const *strings;
    const int64_t *integers;
    const size_t count = prof_snapshot_attributes(snapshot, &keys, &strings, &integers);
    for (size_t i = 0; i < count; i++) {
        /* Of the open attributes with one key, only the newest is shown. */
        size_t newer = i + 1;
        while (newer < count && keys[newer] != keys[i])
            newer++;
        if (newer < count)
            continue;
        layout->append(line, keys[i]);
        g_string_append_c(line, layout->before_value);
        if (strings[i] != NULL)
            layout->append(line, strings[i]);
        else
            APPEND_NUMBERS(line, "%" PRId64, integers[i]);
        g_string_append(line, i + 1 < count ? layout->between_attributes : "");
    }
}

static void print_text(const prof_snapshot *snapshot, void *data)
{
    static const struct layout layout = {append_text, "/", " ", '='};
    GString *line = g_string_truncate(data, 0);
    const enum prof_snapshot_type type = prof_snapshot_get_type(snapshot);
    const uint64_t time = prof_snapshot_time_ns(snapshot);
    APPEND_NUMBERS(line, "%" PRIu32 "\t%" PRIu64 ".%09" PRIu64 "\t%s\t",
                   prof_snapshot_thread(snapshot), time / 1000000000, time % 1000000000,
                   type_names[type]);
    append_text(line, prof_snapshot_name(snapshot));
    g_string_append_c(line, '\t');
    append_path(line, snapshot, &layout, prof_snapshot_region);
    g_string_append_c(line, '\t');
    append_attributes(line, snapshot, &layout);
    if (type == PROF_SNAPSHOT_TOTAL)
        APPEND_NUMBERS(line, "visits=%" PRIu64 " inclusive=%.9f exclusive=%.9f",
                       prof_snapshot_visits(snapshot), prof_snapshot_inclusive(snapshot),
                       prof_snapshot_exclusive(snapshot));
    puts(line->str);
}

static void print_json(const prof_snapshot *snapshot, void *data)
{
    static const struct layout layout = {append_json, ",", ",", ':'};
    GString *line = g_string_truncate(data, 0);
    const enum prof_snapshot_type type = prof_snapshot_get_type(snapshot);
    APPEND_NUMBERS(
        line, "{\"thread\":%" PRIu32 ",\"time_ns\":%" PRIu64 ",\"type\":\"%s\",\"name\":",
        prof_snapshot_thread(snapshot), prof_snapshot_time_ns(snapshot), type_names[type]);
    append_json(line, prof_snapshot_name(snapshot));
    g_string_append(line, ",\"regions\":[");
    append_path(line, snapshot, &layout, prof_snapshot_region);
    g_string_append(line, "],\"kinds\":[");
    append_path(line, snapshot, &layout, prof_snapshot_kind);
    g_string_append(line, "],\"attributes\":{");
    append_attributes(line, snapshot, &layout);
    g_string_append_c(line, '}');
    if (type == PROF_SNAPSHOT_TOTAL)
        APPEND_NUMBERS(
            line, ",\"visits\":%" PRIu64 ",\"inclusive_seconds\":%.9f,\"exclusive_seconds\":%.9f",
            prof_snapshot_visits(snapshot), prof_snapshot_inclusive(snapshot),
            prof_snapshot_exclusive(snapshot));
    puts(g_string_append_c(line, '}')->str);
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature.
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct trace_options *options = state->input;
    if (key == OPTION_JSON)
        options->json = true;
    else if (key == ARGP_KEY_ARG && options->path == NULL)
        options->path = argument;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the recording that prof_channel_write() wrote");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int run_trace(int argc, char **argv)
{
    static const struct argp_option known_options[] = {
        {"json", OPTION_JSON, NULL, 0, "Print one JSON object a line", 0},
        {0},
    };
    static const struct argp argp = {
        .options = known_options,
        .parser = parse_option,
        .args_doc = "RECORDING",
        .doc = "Prints the snapshots that a program wrote with prof_channel_write(), one a line: "
               "thread, seconds, type, name, region path and attributes, separated by tabs.",
    };
    struct trace_options options = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &options);

    g_autoptr(GString) line = g_string_new(NULL);
    const int64_t count =
        prof_recording_read(options.path, options.json ? print_json : print_text, line);
    if (count < 0) {
        print_message("%s", prof_error());
        return EXIT_OWN_FAILURE;
    }
    if (count == 0)
        print_message("%s holds no snapshots; `prof-sample report` shows samples and region times",
                      options.path);
    return EXIT_SUCCESS;
}

COMMAND("trace", "Print the snapshots that a program's channel wrote", run_trace);
