/* `prof-sample events` lists the events, and tries which count and overflow here. */

#include <string.h>

#include "base/json_table.h"
#include "src/commands/common/command.h"
#include "src/commands/common/measure_options.h"
#include "src/count/counter.h"
#include "src/count/event_catalog.h"

enum {
    OPTION_PAIRS = 0x200,
    MOST_PAIRED = 128,
};

struct events_options {
    struct measure_options measure;
    bool all, pairs;
    char **words;
};

static const struct argp_option OPTIONS[] = {
    {"all", 'a', NULL, 0, "List the events that are not available too.", 0},
    {"pairs", OPTION_PAIRS, NULL, 0, "Show which can be counted at the same time.", 0},
    {0},
};

// NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type.
static error_t parse_option(int key, char *argument G_GNUC_UNUSED, struct argp_state *state)
{
    struct events_options *options = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &options->measure;
    else if (key == 'a')
        options->all = true;
    else if (key == OPTION_PAIRS)
        options->pairs = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static bool is(const json_t *event, const char *key, const char *text)
{
    return strcmp(row_text(event, key), text) == 0;
}

static char *join(const json_t *texts)
{
    GString *joined = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(texts); i++)
        g_string_append_printf(joined, "%s%s", i != 0 ? ", " : "",
                               json_string_value(json_array_get(texts, i)));
    return g_string_free(joined, FALSE);
}

static json_t *line_for(const json_t *event)
{
    json_t *line = json_deep_copy(event);
    const json_t *sources = json_object_get(event, "sources");
    const bool is_silent = is(event, "status", "silent");
    if (is_silent)
        row_set_text(line, "counts", "saw 0");
    if (json_array_size(sources) != 0) {
        row_take_text(line, "overflows", join(sources));
    } else if (json_is_true(json_object_get(event, "derived"))) {
        g_autofree char *parts = join(json_object_get(event, "derived_from"));
        row_set_text(line, "overflows", "derived");
        row_take_text(line, "description",
                      g_strdup_printf("%s (from %s)", row_text(event, "description"), parts));
    } else {
        row_set_text(line, "overflows", sources == NULL || is_silent ? "not tried" : "no");
    }
    return line;
}

static void print_events(const json_t *events, bool shows_all)
{
    static const struct json_column columns[] = {
        {"event", "name", COLUMN_TEXT},
        {"kind", "kind", COLUMN_TEXT},
        {"counts", "counts", COLUMN_YES_NO},
        {"overflows", "overflows", COLUMN_TEXT},
        {"description", "description", COLUMN_NOTE},
        {0},
    };
    g_autoptr(Json) lines = json_array(), reasons = json_object();
    size_t index;
    json_t *value;
    json_array_foreach(events, index, value)
    {
        const char *reason = row_text(value, "reason");
        if (*reason != '\0')
            row_set_count(reasons, reason, row_count(reasons, reason) + 1);
        if (shows_all || *reason == '\0' || json_is_true(json_object_get(value, "overflows")))
            json_array_append_new(lines, line_for(value));
    }
    json_table_print(lines, columns, stdout);
    if (json_object_size(reasons) != 0)
        printf("\nCannot be counted%s:\n", shows_all ? "" : " (--all lists them)");
    const char *reason;
    json_object_foreach(reasons, reason, value)
        printf("%5d  %s\n", (int)json_integer_value(value), reason);
}

static int list_events(const struct events_options *options, json_t *events)
{
    size_t index;
    json_t *event;
    json_array_foreach(events, index, event)
    {
        progress_show((double)index / (double)json_array_size(events), row_text(event, "name"));
        event_catalog_try_counting(event);
        if (!options->measure.quick || !is(event, "kind", "native"))
            event_catalog_try_sampling(event);
    }
    progress_end();
    g_autoptr(Json) result = json_pack("{sO}", "events", events);
    if (options->measure.json)
        print_json(result, stdout);
    else
        print_events(events, options->all || options->words[0] != NULL);
    return EXIT_SUCCESS;
}

static void print_matrix(const json_t *names, const json_t *matrix)
{
    const size_t count = json_array_size(names);
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, (int)json_string_length(json_array_get(names, i)));
    /* A column's number is written downwards, so that sixty events fit a terminal. */
    for (size_t place = count > 99 ? 100 : count > 9 ? 10 : 1; place != 0; place /= 10) {
        printf("%*s", width + 5, "");
        for (size_t number = 1; number <= count; number++)
            printf(" %c", number < place ? ' ' : (char)('0' + number / place % 10));
        putchar('\n');
    }
    for (size_t i = 0; i < count; i++) {
        printf("%3zu %-*s ", i + 1, width, json_string_value(json_array_get(names, i)));
        for (size_t j = 0; j < count; j++)
            printf(" %c", i == j                                                       ? '\\'
                          : json_is_true(json_array_get(json_array_get(matrix, i), j)) ? '+'
                                                                                       : '.');
        putchar('\n');
    }
    puts("\n+ can be counted together   . cannot; `prof-sample stat` lets them take turns");
}

static int list_pairs(const struct events_options *options, json_t *events)
{
    g_autoptr(GArray) counted_events = g_array_new(FALSE, FALSE, sizeof(struct counted_event));
    json_t *names = json_array(), *matrix = json_array(), *event;
    g_autoptr(Json) result = json_pack("{so so}", "events", names, "together", matrix);
    size_t index;
    json_array_foreach(events, index, event)
    {
        struct counted_event counted;
        g_auto(counter) counter = {0};
        if ((options->words[0] != NULL || !is(event, "kind", "native")) &&
            counted_event_find(row_text(event, "name"), false, &counted, NULL) == EVENT_FOUND &&
            counter_start(&counter, &counted, COUNT_THIS_THREAD, NULL)) {
            g_array_append_val(counted_events, counted);
            json_array_append(names, json_object_get(event, "name"));
        }
    }
    if (counted_events->len == 0 || counted_events->len > MOST_PAIRED) {
        print_message("%u of those events can be counted here, and --pairs takes 1 to %d.\n%s",
                      counted_events->len, MOST_PAIRED,
                      counted_events->len == 0 ? "`prof-sample doctor` tells why."
                                               : "Search more narrowly.");
        return EXIT_OWN_FAILURE;
    }
    const struct counted_event *all = (const void *)counted_events->data;
    for (guint i = 0; i < counted_events->len; i++) {
        progress_show((double)i / counted_events->len, all[i].definition.name);
        json_t *row = json_array();
        for (guint j = 0; j < counted_events->len; j++)
            json_array_append_new(
                row, j < i ? json_incref(json_array_get(json_array_get(matrix, j), i))
                           : json_boolean(i == j || counter_fit_together(&all[i], &all[j])));
        json_array_append_new(matrix, row);
    }
    progress_end();
    if (options->measure.json)
        print_json(result, stdout);
    else
        print_matrix(names, matrix);
    return EXIT_SUCCESS;
}

static int events(int argc, char **argv)
{
    static const struct argp argp = {
        OPTIONS, parse_option, "[WORD...]",
        "Lists the events whose name, kind or description holds any WORD, and tries each: whether "
        "it counts, and through which sources it overflows.",
        .children = OPTIONS_JSON_AND_QUICK};
    struct events_options options = {0};
    int first_word;
    argp_parse(&argp, argc, argv, 0, &first_word, &options);
    options.words = argv + first_word;

    g_autoptr(Json) found = event_catalog_search(options.words);
    if (json_array_size(found) == 0) {
        print_message("no event's name or description holds '%s'.\n"
                      "Try a shorter word, or `prof-sample events --all`.",
                      options.words[0]);
        return EXIT_FAILURE;
    }
    return options.pairs ? list_pairs(&options, found) : list_events(&options, found);
}

COMMAND("events", "List the events, and try which count and overflow here", events);
