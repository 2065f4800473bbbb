/* Prints annotated functions, as source listings or as JSON. */
#include <jansson.h>
#include <string.h>

#include "report/annotate/annotation.h"
#include "report/rows/row.h"

/* A line with at least this percentage of its function is bold. */
enum {
    HOT_PERCENT = 10
};

struct annotation_printer {
    const struct profile *profile;
    const struct annotated_function *function;
    FILE *out;
    bool has_colour;
    size_t width; /* 0 for no limit. */
};

static double percent(const struct profile *profile, struct sum sum)
{
    return sums_percent(sum.weight, profile->events[0].weight);
}

static void append_share(GString *row, const struct profile *profile, struct sum sum)
{
    if (sum.weight)
        g_string_append_printf(row, "%6.2f%% ", percent(profile, sum));
    else
        g_string_append_printf(row, "%7s ", "");
}

/* `text` may be NULL. */
static void print_row(const struct annotation_printer *printer, struct sums sums, uint32_t number,
                      const char *text)
{
    g_autoptr(GString) row = g_string_new(NULL);
    append_share(row, printer->profile, sums.total);
    append_share(row, printer->profile, sums.self);
    g_string_append_printf(row, "%6.0u  %s", number, text ?: "");
    g_strchomp(row->str);
    if (printer->width && (size_t)g_utf8_strlen(row->str, -1) > printer->width)
        *g_utf8_offset_to_pointer(row->str, (glong)printer->width) = '\0';
    const bool is_bold =
        printer->has_colour &&
        sums_percent(sums.total.weight, printer->function->sums.total.weight) >= HOT_PERCENT;
    fprintf(printer->out, is_bold ? "\033[1m%s\033[m\n" : "%s\n", row->str);
}

/* Prints the lines after *printed up to `last`, as far as the file goes. */
static void print_plain(const struct annotation_printer *printer, const struct source_file *source,
                        uint64_t *printed, uint64_t last)
{
    while (*printed < MIN(last, source->lines->len)) {
        g_autofree char *text = source_line(source, (uint32_t)++ * printed);
        print_row(printer, (struct sums){0}, (uint32_t)*printed, text);
    }
}

/* Prints the context after line *printed and before line `next`, and "..." for what is skipped. */
static void print_gap(const struct annotation_printer *printer, const struct source_file *source,
                      uint64_t *printed, uint32_t next, uint64_t context)
{
    if (*printed)
        print_plain(printer, source, printed, MIN(*printed + context, next - 1));
    if (next > *printed + context + 2) {
        if (*printed && source->path)
            print_row(printer, (struct sums){0}, 0, "...");
        *printed = next - context - 1;
    }
    print_plain(printer, source, printed, next - 1);
}

/* The lines from `line` to `end` are in one file. */
static void print_file(const struct annotation_printer *printer, const struct source_file *source,
                       const struct annotated_line *line, const struct annotated_line *end,
                       uint64_t context)
{
    const struct profile_function *function = printer->function->function;
    fprintf(printer->out, "\n%7s %7s %6s  %s\n", "Total", "Self", "Line", line->frame->file);
    uint64_t printed = 0;
    if (function->first_line && function->first_line <= line->frame->line &&
        strcmp(function->file, line->frame->file) == 0) {
        printed = function->first_line - 1;
        if (function->first_line < line->frame->line)
            print_plain(printer, source, &printed, function->first_line);
    }
    for (; line < end; line++) {
        print_gap(printer, source, &printed, line->frame->line, context);
        g_autofree char *text = source_line(source, line->frame->line);
        print_row(printer, line->sums, line->frame->line, text);
        printed = line->frame->line;
    }
    print_plain(printer, source, &printed, printed + context);
}

static void print_function(const struct annotation_printer *printer, struct sources *sources,
                           uint32_t context)
{
    const struct profile_event *event = &printer->profile->events[0];
    const struct annotated_function *function = printer->function;
    g_autofree char *weight = profile_format_weight(event, (double)function->sums.total.weight);
    g_autofree char *module = g_path_get_basename(function->function->module);
    fprintf(printer->out, "%s (%s): %.2f%% of %s (%s), %.2f%% in itself\n",
            function->function->name, module, percent(printer->profile, function->sums.total),
            event->info.name, weight, percent(printer->profile, function->sums.self));

    const struct annotated_line *line = (const struct annotated_line *)function->lines->data;
    const struct annotated_line *const end = line + function->lines->len;
    while (line < end && line->frame->line) {
        const struct annotated_line *next = line;
        while (next < end && next->frame->line && strcmp(next->frame->file, line->frame->file) == 0)
            next++;
        print_file(printer, sources_get(sources, line->frame->raw_file), line, next, context);
        line = next;
    }
    if (line < end)
        print_row(printer, line->sums, 0, "[no line information]");
}

void annotation_print(const struct profile *profile, const GArray *functions,
                      struct sources *sources, uint32_t context, FILE *out)
{
    struct annotation_printer printer = {profile, NULL, out, terminal_has_colour(out),
                                         terminal_width(out)};
    for (guint i = 0; i < functions->len; i++) {
        printer.function = &g_array_index(functions, struct annotated_function, i);
        fputs(i ? "\n" : "", out);
        print_function(&printer, sources, context);
    }
}

static json_t *sums_json(const struct profile *profile, struct sums sums)
{
    const double scale = profile->events[0].scale;
    return json_pack("{sf sf sf sf sI sI}", "total_percent", percent(profile, sums.total),
                     "self_percent", percent(profile, sums.self), "total",
                     (double)sums.total.weight * scale, "self", (double)sums.self.weight * scale,
                     "total_samples", (json_int_t)sums.total.samples, "self_samples",
                     (json_int_t)sums.self.samples);
}

static json_t *line_json(const struct profile *profile, const struct annotated_line *line,
                         struct sources *sources)
{
    const struct profile_frame *frame = line->frame;
    g_autofree char *text = source_line(sources_get(sources, frame->raw_file), frame->line);
    json_t *json = json_pack("{ss? so? ss?}", "file", frame->line ? frame->file : NULL, "line",
                             frame->line ? json_integer(frame->line) : NULL, "source", text);
    json_object_update_new(json, sums_json(profile, line->sums));
    return json;
}

void annotation_print_json(const struct profile *profile, const GArray *functions,
                           struct sources *sources, FILE *out)
{
    json_t *list = json_array();
    for (guint i = 0; i < functions->len; i++) {
        const struct annotated_function *function =
            &g_array_index(functions, struct annotated_function, i);
        json_t *json = json_pack("{ss ss}", "name", function->function->name, "module",
                                 function->function->module);
        json_object_update_new(json, sums_json(profile, function->sums));
        json_t *lines = json_array();
        for (guint j = 0; j < function->lines->len; j++)
            json_array_append_new(
                lines, line_json(profile, &g_array_index(function->lines, struct annotated_line, j),
                                 sources));
        json_object_set_new(json, "lines", lines);
        json_array_append_new(list, json);
    }
    const struct recording_event *event = &profile->events[0].info;
    json_auto_t *json = json_pack("{ss ss so}", "event", event->name, "unit",
                                  event->is_time ? "seconds" : "count", "functions", list);
    print_json(json, out);
}
