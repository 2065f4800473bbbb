/* Prints an overview as labelled lines. */

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "report/parallel/activities.h"
#include "report/parallel/efficiency.h"
#include "report/tables/overview.h"

enum {
    LABEL_WIDTH = 13
};

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void append_taken(GString *line, char *text, const char *after)
{
    g_string_append(g_string_append(line, text), after);
    g_free(text);
}

void overview_print_label(FILE *out, const char *label)
{
    const bool has_colour = terminal_has_colour(out);
    fprintf(out, "%s%-*s%s", has_colour ? "\033[1m" : "", LABEL_WIDTH, label,
            has_colour ? "\033[m" : "");
}

void overview_print_line(FILE *out, const char *label, const char *text)
{
    const size_t width = terminal_width(out);
    const size_t room = width > 2 * (size_t)LABEL_WIDTH ? width - LABEL_WIDTH : SIZE_MAX;
    overview_print_label(out, label);
    for (const char *space; strlen(text) > room && (space = memrchr(text, ' ', room + 1)) != NULL;
         text = space + 1)
        fprintf(out, "%.*s\n%*s", (int)(space - text), text, LABEL_WIDTH, "");
    fprintf(out, "%s\n", text);
}

static void finish_line(FILE *out, const char *label, GString *line)
{
    if (line->len > 0)
        overview_print_line(out, label, line->str);
    g_string_truncate(line, 0);
}

static void describe_command(GString *line, const json_t *overview)
{
    enum {
        SHOWN = 120
    };
    const char *command = row_text(overview, "command");
    if (g_utf8_strlen(command, -1) > SHOWN)
        append_taken(line, g_utf8_substring(command, 0, SHOWN), "...");
    else
        g_string_append(line, command);
    const int signal_number = (int)row_count(overview, "signal");
    if (signal_number != 0)
        g_string_append_printf(line, "  (ended by signal %d: %s)", signal_number,
                               strsignal(signal_number));
    else if (row_count(overview, "exit_status") != 0)
        g_string_append_printf(line, "  (exit status %" PRIu64 ")",
                               row_count(overview, "exit_status"));
    if (!json_is_true(json_object_get(overview, "complete")))
        g_string_append(line, "  (incomplete)");
}

static void describe_time(GString *line, const json_t *overview)
{
    append_taken(line, text_seconds(row_get(overview, "elapsed_seconds")), " elapsed, ");
    if (row_get(overview, "cpu_seconds") > 0)
        append_taken(line, text_seconds(row_get(overview, "cpu_seconds")), " CPU, ");
    const uint64_t threads = row_count(overview, "thread_count");
    const uint64_t processes = row_count(overview, "process_count");
    const uint64_t runs = row_count(overview, "run_count");
    g_string_append_printf(line, "%" PRIu64 " thread%s in %" PRIu64 " process%s", threads,
                           plural(threads, "s"), processes, plural(processes, "es"));
    if (runs > 1)
        g_string_append_printf(line, " of %" PRIu64 " %s", runs,
                               *row_text(overview, "job") != '\0' ? "ranks" : "runs");
    if (row_count(overview, "processes_left_running") > 0)
        g_string_append_printf(line, ", %" PRIu64 " left running",
                               row_count(overview, "processes_left_running"));
    if (row_get(overview, "paused_seconds") > 0) {
        g_string_append(line, "; recording was off for ");
        append_taken(line, text_seconds(row_get(overview, "paused_seconds")), " (");
        append_taken(line, text_seconds(row_get(overview, "paused_cpu_seconds")), " CPU)");
    }
}

static void describe_event(GString *line, const struct profile_event *event, const json_t *row)
{
    g_string_append_printf(line, "%s every ", event->info.name);
    append_taken(line, row_format(event, row_get(row, "threshold")), "");
    /* A budget or a rate lengthens the period, with no throttling to tell of it. */
    const double mean =
        (row_get(row, "total") - row_get(row, "not_sampled")) / row_get(row, "samples");
    if (!event->info.is_wall && row_get(row, "throttle_percent") == 0 && isfinite(mean) &&
        mean > 2 * row_get(row, "threshold")) {
        g_string_append(line, " or more (");
        append_taken(line, row_format(event, mean), " on average)");
    }
    g_string_append(line, ", through ");
    g_string_append(line, event->info.source);
    if (*event->info.reason != '\0')
        g_string_append_printf(line, ": %s", event->info.reason);
}

struct cause {
    const char *key;
    const char *text;
};

/* "N WHAT (A this, B that)", for causes that end with a null one. */
static void append_causes(GString *line, const json_t *row, const char *what,
                          const struct cause *causes)
{
    uint64_t total = 0;
    g_autoptr(GString) detail = g_string_new(NULL);
    for (; causes->key != NULL; causes++) {
        const uint64_t count = row_count(row, causes->key);
        total += count;
        if (count > 0)
            g_string_append_printf(detail, "%s%" PRIu64 " %s", detail->len > 0 ? ", " : " (", count,
                                   causes->text);
    }
    g_string_append_printf(line, ", %" PRIu64 " %s%s%s", total, what, detail->str,
                           detail->len > 0 ? ")" : "");
}

static void describe_samples(GString *line, const struct profile_event *event, const json_t *row)
{
    static const struct cause losses[] = {{"lost_ring_full", "to a full ring"}, {0}};
    static const struct cause cuts[] = {
        {"stacks_too_deep", "too deep"}, {"stacks_broken", "broken"}, {0}};
    static const struct cause troubles[] = {
        {"rings_corrupt", "rings overwritten by the program"},
        {"threads_unarmed", "threads that could not be sampled"},
        {"threads_fell_back", "threads sampled through another source"},
    };
    g_string_append_printf(line, "%" PRIu64 " taken", event->samples);
    append_causes(line, row, "lost", losses);
    append_causes(line, row, "with stacks cut short", cuts);
    for (size_t i = 0; i < G_N_ELEMENTS(troubles); i++)
        if (row_count(row, troubles[i].key) > 0)
            g_string_append_printf(line, "; %s: %" PRIu64, troubles[i].text,
                                   row_count(row, troubles[i].key));
}

static void describe_total(GString *line, const struct profile_event *event, const json_t *row)
{
    append_taken(line, row_format(event, row_get(row, "total")), "");
    if (event->weight != event->unfiltered_weight) {
        g_string_append_printf(line, " selected, %.1f%% of ",
                               sums_percent(event->weight, event->unfiltered_weight));
        append_taken(line, row_format(event, row_get(row, "unfiltered_total")), "");
    }
    if (event->timed_weight != 0) {
        g_string_append(line, ", in ");
        append_taken(line, text_seconds(row_get(row, "total_seconds")), " of CPU time");
    }
    if (row_get(row, "counted_percent") < 99.5)
        g_string_append_printf(line, "; estimated, since it had a counter for %.0f%% of the time",
                               row_get(row, "counted_percent"));
    if (event->info.is_wall) {
        g_string_append(line, ", of which ");
        append_taken(line, row_format(event, row_get(row, "waiting")), " waiting");
    }
}

static void describe_remainders(GString *line, const struct profile_event *event, const json_t *row)
{
    if (!(row_get(row, "not_sampled") > 0))
        return;
    append_taken(line, row_format(event, row_get(row, "not_sampled")), "");
    g_string_append_printf(line, " (%.1f%%)",
                           100 * row_get(row, "not_sampled") / row_get(row, "total"));
    const char *separator = ":";
    for (enum marker marker = MARKER_FIRST_REMAINDER; marker < MARKER_COUNT; marker++) {
        const double value =
            row_get(json_object_get(row, "remainders"), overview_remainder_key(marker));
        if (value > 0) {
            g_string_append_printf(line, "%s %s ", separator, profile_marker_name(marker));
            append_taken(line, row_format(event, value), "");
            separator = ",";
        }
    }
}

static void describe_cost(GString *line, const json_t *overview)
{
    if (isnan(row_get(overview, "overhead_percent")))
        g_string_append(line, "unknown");
    else
        g_string_append_printf(line, "%.1f%% of all CPU time",
                               row_get(overview, "overhead_percent"));
    g_string_append_printf(line, "; %.1f%% throttled", row_get(overview, "throttle_percent"));
}

/* In points of that percentage, and without those that round to none. */
static void describe_cost_parts(GString *line, const struct profile *profile)
{
    const double total_ns = overhead_total_ns(&profile->overhead);
    for (size_t part = 0; part < OVERHEAD_PART_COUNT; part++) {
        const double percent = profile->overhead_percent * profile->overhead.ns[part] / total_ns;
        if (percent >= 0.05)
            g_string_append_printf(line, "%s%s %.1f", line->len > 0 ? ", " : "",
                                   OVERHEAD_NAMES[part].label, percent);
    }
}

static void describe_metadata(GString *line, const json_t *overview)
{
    enum {
        SHOWN = 400
    };
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(overview, "metadata"), key, value)
    {
        if (line->len > SHOWN) {
            g_string_append(line, ", ...");
            break;
        }
        g_string_append_printf(line, "%s%s=%s", line->len > 0 ? ", " : "", key,
                               json_string_value(value));
    }
}

static void print_parallel(GString *line, const json_t *overview, FILE *out)
{
    const json_t *efficiency = json_object_get(overview, "efficiency"),
                 *notes = json_object_get(overview, "notes");
    append_taken(line, activities_describe(json_object_get(overview, "activities")), "");
    finish_line(out, "activity", line);
    if (efficiency != NULL)
        append_taken(line, efficiency_describe(efficiency), "");
    finish_line(out, "efficiency", line);
    for (size_t i = 0; i < json_array_size(notes); i++)
        overview_print_line(out, "note", json_string_value(json_array_get(notes, i)));
}

void overview_print(const struct profile *profile, const json_t *overview, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    const bool is_recorded = !profile->runs[0].is_folded;
    if (is_recorded) {
        describe_command(line, overview);
        finish_line(out, "command", line);
        describe_time(line, overview);
        finish_line(out, "time", line);
    }
    print_parallel(line, overview, out);
    describe_metadata(line, overview);
    finish_line(out, "metadata", line);
    for (uint32_t i = 0; i < profile->event_count; i++) {
        const struct profile_event *event = &profile->events[i];
        const json_t *row = json_array_get(json_object_get(overview, "events"), i);
        const bool is_folded = strcmp(event->info.source, "folded") == 0;
        if (!is_folded) {
            describe_event(line, event, row);
            finish_line(out, "event", line);
            describe_samples(line, event, row);
            finish_line(out, "samples", line);
        }
        if (is_folded || !event->info.is_time || event->info.is_wall ||
            event->weight != event->unfiltered_weight)
            describe_total(line, event, row);
        finish_line(out, "total", line);
        describe_remainders(line, event, row);
        finish_line(out, "not sampled", line);
    }
    if (is_recorded && profile->event_count > 0)
        describe_cost(line, overview);
    finish_line(out, "overhead", line);
    describe_cost_parts(line, profile);
    finish_line(out, "  of which", line);
}
