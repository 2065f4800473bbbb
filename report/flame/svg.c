/*
 * Writes the flame graph as SVG. It is whole without its script, which only adds zooming where the
 * viewer allows it.
 */

#include <math.h>

#include "report/flame/flame.h"

enum {
    WIDTH = 1200,
    MARGIN = 10,
    ROW = 17,
    TITLE_HEIGHT = 40,
    LINE_HEIGHT = 16,
    TEXT_INSET = 3,
    NOTE_CHARACTERS = 170,
};
static const double character_width = 6.7;

static const unsigned char style_and_script[] = {
#include "report/flame/svg.inc"
    0};

struct picture {
    const struct flame *flame;
    const struct profile *profile;
    FILE *out;
    struct hsl_colour *colours;
    struct sums *sums[SIDE_COUNT]; /* Only the first, unless it is a differential graph. */
    double least_amount;
    double pixels_per_amount;
    uint32_t max_depth;
};

static double side_amount(const struct picture *picture, enum side side, uint32_t node)
{
    return (double)picture->sums[side][node].total.weight * picture->profile->events[side].scale;
}

/* In a differential graph both sides give width, so that what vanished still has some. */
static double amount(const struct picture *picture, uint32_t node)
{
    return side_amount(picture, BEFORE, node) +
           (picture->flame->diff != NULL ? side_amount(picture, AFTER, node) : 0);
}

static bool is_drawn(const struct picture *picture, uint32_t node)
{
    return amount(picture, node) > 0 && amount(picture, node) >= picture->least_amount;
}

/* Writes what fits in `room` characters, of which a wide one takes two. */
static void write_text(FILE *out, const char *text, size_t room)
{
    size_t width = 0;
    for (const char *next = text; *next != '\0'; next = g_utf8_next_char(next))
        width += g_unichar_iswide(g_utf8_get_char(next)) ? 2 : 1;
    const bool is_cut = width > room;
    for (width = is_cut; *text != '\0'; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        if ((width += g_unichar_iswide(character) ? 2 : 1) > room)
            break;
        if (character == '<' || character == '>' || character == '&')
            fputs(character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;", out);
        else if (character == 0xfffe || character == 0xffff) /* Valid UTF-8, but not XML. */
            fprintf(out, "\\u%x", character);
        else
            fwrite(text, 1, (size_t)(g_utf8_next_char(text) - text), out);
    }
    if (is_cut)
        fputs("…", out);
}

static struct hsl_colour change_colour(const struct picture *picture, uint32_t node)
{
    if (!picture->flame->diff->is_node_real[node])
        return (struct hsl_colour){220, 6, 86};
    const double before = side_amount(picture, BEFORE, node);
    const double after = side_amount(picture, AFTER, node);
    const double strength = fabs(after - before) / fmax(before, after);
    return (struct hsl_colour){after > before ? 6 : 212, 85, (uint8_t)(82 - 22 * strength)};
}

static void write_figures(const struct picture *picture, uint32_t node)
{
    const struct profile_event *event = &picture->profile->events[0];
    g_autofree char *first = row_format(event, side_amount(picture, BEFORE, node));
    if (picture->flame->diff == NULL) {
        fprintf(picture->out, " (%s, %.2f%%)", first,
                100 * amount(picture, node) / amount(picture, 0));
        return;
    }
    const double after = side_amount(picture, AFTER, node);
    g_autofree char *second = row_format(event, after);
    g_autofree char *change = diff_format_change(side_amount(picture, BEFORE, node), after);
    fprintf(picture->out, " (%s to %s, %s%s)", first, second, change,
            picture->flame->diff->is_node_real[node] ? "" : ", within noise");
}

static void write_frame(const struct picture *picture, uint32_t node, double x)
{
    FILE *out = picture->out;
    const struct profile *profile = picture->profile;
    const struct profile_function *function = profile_node_function(profile, node);
    const bool is_diff = picture->flame->diff != NULL;
    const struct hsl_colour colour =
        is_diff ? change_colour(picture, node) : picture->colours[function - profile->functions];
    const double width = amount(picture, node) * picture->pixels_per_amount;
    const uint32_t y = TITLE_HEIGHT + (picture->max_depth - profile->nodes[node].depth) * ROW;

    fputs(is_diff && side_amount(picture, AFTER, node) == 0 ? "<g class=\"gone\">" : "<g>", out);
    fputs("<title>", out);
    write_text(out, function->name, SIZE_MAX);
    write_figures(picture, node);
    fprintf(out,
            "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" "
            "fill=\"hsl(%u,%u%%,%u%%)\"/>",
            x, y, width, ROW - 1, colour.hue, colour.saturation, colour.lightness);
    const double room = (width - 2 * TEXT_INSET) / character_width;
    if (room >= 3) {
        fprintf(out, "<text x=\"%.0f\" y=\"%u\">", x + TEXT_INSET, y + ROW - 5);
        write_text(out, function->name, (size_t)room);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_subtree(const struct picture *picture, uint32_t node, double x)
{
    const struct profile_node *nodes = picture->profile->nodes;
    write_frame(picture, node, x);
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        if (is_drawn(picture, child))
            write_subtree(picture, child, x);
        x += amount(picture, child) * picture->pixels_per_amount;
    }
}

static void write_note(FILE *out, const char *class, uint32_t y, const char *text)
{
    fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%u\" xml:space=\"preserve\">", class, MARGIN, y);
    write_text(out, text, NOTE_CHARACTERS);
    fputs("</text>\n", out);
}

void flame_write_svg(const struct flame *flame, FILE *out)
{
    const struct profile *profile = flame->profile;
    g_autofree struct hsl_colour *colours = flame_colours(profile);
    g_autofree struct sums *first = sums_by_node(profile, 0);
    g_autofree struct sums *second = flame->diff != NULL ? sums_by_node(profile, AFTER) : NULL;
    struct picture picture = {flame, profile, out, colours, .sums = {first, second}};
    picture.least_amount = amount(&picture, 0) * flame->min_percent / 100;
    picture.pixels_per_amount = (WIDTH - 2 * MARGIN) / amount(&picture, 0);
    for (uint32_t node = 0; node < profile->node_count; node++)
        if (is_drawn(&picture, node))
            picture.max_depth = MAX(picture.max_depth, profile->nodes[node].depth);

    g_autofree char *details = g_strconcat(
        flame->details,
        flame->diff != NULL ? "colours      red grew, blue shrank, grey is within noise; what "
                              "vanished is dashed. A width is the mean of both sides.\n"
                            : "",
        NULL);
    g_auto(GStrv) notes = g_strsplit(g_strchomp(details), "\n", -1);
    const uint32_t notes_top = TITLE_HEIGHT + (picture.max_depth + 1) * ROW + MARGIN / 2;
    const uint32_t height = notes_top + g_strv_length(notes) * LINE_HEIGHT + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
            "<rect class=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    write_note(out, "heading", TITLE_HEIGHT - 15, flame->title);
    for (uint32_t i = 0; notes[i] != NULL; i++)
        write_note(out, "note", notes_top + (i + 1) * LINE_HEIGHT, notes[i]);
    if (is_drawn(&picture, 0))
        write_subtree(&picture, 0, MARGIN);
    fprintf(out, "%s</svg>\n", style_and_script);
}
