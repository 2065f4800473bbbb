/* Flame graphs: an HTML page to explore, and an SVG picture. Neither needs any other file. */
#pragma once

#include <stdio.h>

#include "report/diff/diff.h"

struct flame {
    const struct profile *profile; /* For the page's timeline, loaded `with_samples`. */
    const struct diff *diff;       /* For a differential graph, whose profile it must be. */
    const char *title;             /* Printable. */
    const char *details;           /* Lines about the run or the comparison, likewise. */
    double min_percent;            /* The picture leaves out narrower frames. */
};

/* Writes the HTML page, with all events. Here and below, a failed write shows in ferror(out). */
void flame_write_page(const struct flame *flame, FILE *out);

/* Writes the SVG picture, of the first event or of the comparison. */
void flame_write_svg(const struct flame *flame, FILE *out);

/* A frame's colour. Code of one module has hues of one family. */
struct hsl_colour {
    uint16_t hue;       /* Degrees. */
    uint8_t saturation; /* Percent, as is the lightness. */
    uint8_t lightness;
};

/* One for each function. Free it with g_free(). */
struct hsl_colour *flame_colours(const struct profile *profile);
