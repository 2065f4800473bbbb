#include "src/sweep/plot.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "src/record/events/request.h"

enum {
    WIDTH = 860,
    LEFT = 70,
    RIGHT = WIDTH - 30,
    PANEL_HEIGHT = 220,
    FIRST_TOP = 80,
    SECOND_TOP = FIRST_TOP + PANEL_HEIGHT + 70,
    HEIGHT = SECOND_TOP + PANEL_HEIGHT + 55,
};

/* Of the Okabe-Ito palette, which the colour-blind can tell apart. */
static const char *const COLOURS[SOURCE_COUNT] = {"", "#d55e00", "#0072b2", "#009e73"};

struct panel {
    const char *title, *key, *margin_key;
    int top;
    bool is_logarithmic;
    double ticks[5];
};

static const struct panel PANELS[] = {
    {"overhead",
     "overhead_percent",
     "overhead_percent_margin",
     FIRST_TOP,
     true,
     {0.01, 0.1, 1, 10, 100}},
    {"throttle",
     "throttle_percent",
     "throttle_percent_margin",
     SECOND_TOP,
     false,
     {0, 25, 50, 75, 100}},
};

static double x_of(const json_t *rows, const json_t *row)
{
    const double first = log(row_get(json_array_get(rows, 0), "threshold"));
    const double last = log(row_get(json_array_get(rows, json_array_size(rows) - 1), "threshold"));
    const double share =
        first != last ? (first - log(row_get(row, "threshold"))) / (first - last) : 0.5;
    return LEFT + (RIGHT - LEFT) * share;
}

static double y_of(const struct panel *panel, double percent)
{
    const double shown = fmin(fmax(percent, panel->ticks[0]), 100);
    const double share = panel->is_logarithmic ? (log10(shown) + 2) / 4 : shown / 100;
    return panel->top + PANEL_HEIGHT * (1 - share);
}

static void add_text(GString *svg, double x, double y, const char *attributes, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(svg, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes,
                           escaped);
}

static void add_line(GString *svg, double x1, double y1, double x2, double y2, const char *colour)
{
    g_string_append_printf(svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2,
                           y2, colour);
}

static void add_axes(GString *svg, const struct panel *panel, const json_t *rows, bool is_time)
{
    add_text(svg, LEFT, panel->top - 10, "font-weight=\"bold\"", panel->title);
    for (size_t i = 0; i < G_N_ELEMENTS(panel->ticks); i++) {
        g_autofree char *label = g_strdup_printf("%g%%", panel->ticks[i]);
        const double y = y_of(panel, panel->ticks[i]);
        add_line(svg, LEFT, y, RIGHT, y, "#ddd");
        add_text(svg, LEFT - 10, y + 4, "text-anchor=\"end\"", label);
    }
    const char *source = row_text(json_array_get(rows, 0), "source");
    for (size_t i = 0; strcmp(row_text(json_array_get(rows, i), "source"), source) == 0; i++) {
        const json_t *row = json_array_get(rows, i);
        const double threshold = row_get(row, "threshold");
        g_autofree char *label = is_time ? text_seconds(threshold / 1e9) : text_count(threshold);
        add_text(svg, x_of(rows, row), panel->top + PANEL_HEIGHT + 20,
                 "text-anchor=\"middle\" font-size=\"11\"", label);
    }
}

/* False if the source has no rows. */
static bool add_curve(GString *svg, const struct panel *panel, const json_t *rows,
                      enum source_id source)
{
    double last_x = NAN, last_y = NAN;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const double value = row_get(row, panel->key), margin = row_get(row, panel->margin_key);
        if (strcmp(row_text(row, "source"), source_name(source)) != 0 || isnan(value))
            continue;
        const double x = x_of(rows, row), y = y_of(panel, value);
        if (!isnan(last_x))
            add_line(svg, last_x, last_y, x, y, COLOURS[source]);
        if (!isnan(margin))
            add_line(svg, x, y_of(panel, value - margin), x, y_of(panel, value + margin),
                     COLOURS[source]);
        g_string_append_printf(
            svg,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" stroke=\"%s\" fill=\"%s\"><title>%.2f%% at "
            "%.0f interrupts a second</title></circle>\n",
            x, y, COLOURS[source],
            json_is_true(json_object_get(row, "steady")) ? COLOURS[source] : "white", value,
            row_get(row, "interrupts_per_second"));
        last_x = x;
        last_y = y;
    }
    return !isnan(last_x);
}

char *plot_throttle(const json_t *result)
{
    const json_t *rows = json_object_get(result, "rows");
    GString *svg = g_string_new(NULL);
    g_string_printf(svg,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
                    "font-family=\"sans-serif\" font-size=\"13\">\n"
                    "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                    WIDTH, HEIGHT);
    g_autofree char *title =
        g_strdup_printf("%s, %s handler: %s", row_text(result, "event"),
                        row_text(result, "handler"), row_text(result, "workload"));
    add_text(svg, LEFT, 30, "font-size=\"17\"", title);
    add_text(svg, WIDTH / 2.0, HEIGHT - 12, "text-anchor=\"middle\"",
             "threshold (bars: 95% intervals; hollow points: unsteady)");
    for (const struct panel *panel = PANELS; panel < PANELS + G_N_ELEMENTS(PANELS); panel++) {
        add_axes(svg, panel, rows, strcmp(row_text(result, "threshold_unit"), "count") != 0);
        for (enum source_id source = SOURCE_NONE + 1; source < SOURCE_COUNT; source++) {
            g_autofree char *fill = g_strdup_printf("fill=\"%s\"", COLOURS[source]);
            if (add_curve(svg, panel, rows, source))
                add_text(svg, RIGHT - 50.0 * (SOURCE_COUNT - source), panel->top - 10, fill,
                         source_name(source));
        }
    }
    return g_string_free(g_string_append(svg, "</svg>\n"), FALSE);
}
