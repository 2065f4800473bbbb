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

void flame_write_page(const struct flame *flame, FILE *out);

/* Shows the first event. */
void flame_write_svg(const struct flame *flame, FILE *out);

/* A frame's colour. Code of one module has hues of one family. */
struct tint {
    uint16_t hue;
    uint8_t saturation; /* Percent, as is the lightness. */
    uint8_t lightness;
};

/* One for each function. Free it with g_free(). */
struct tint *flame_tints(const struct profile *profile);
