/* Writes a flame graph to the file that the user named, as a page or a picture by its ending. */
#pragma once

#include "report/flame/flame.h"

#define FLAME_DEFAULT_MIN_PERCENT 0.05

/* Checks the name, and that the file can be written. Leaves nothing behind. */
bool flame_check_output(const char *output, GError **error);

/* Whether the name asks for the SVG picture. */
bool flame_is_picture(const char *output);

/* Adds to a request what the output needs. */
void flame_prepare(const char *output, struct profile_request *request);

/*
 * Draws to the path `output`, and fails if there are no samples. A NULL title or details in `flame`
 * is filled in from the profile.
 */
bool flame_write(const struct flame *flame, const char *output, GError **error);

/* Loads the recording at that path and draws all of it, for `record --flame`. */
bool flame_write_file(const char *recording, const char *output, GError **error);
