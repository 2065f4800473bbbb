/* The file that a recording is written to, and the care not to lose another by it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct output {
    int fd;
    char *path;
    bool is_file;       /* Not a device or a pipe. */
    bool was_created;   /* Not an empty file that was there already. */
    bool moved_earlier; /* To `path`.old. */
};

/*
 * Opens `path` for a new recording, and locks it against other runs. An earlier recording moves to
 * `path`.old. Any other file with contents, under either name, is left alone and makes this fail.
 */
bool output_open(struct output *output, const char *path, GError **error);

/* `failure` is the errno of a write that failed, or 0. */
bool output_close(struct output *output, int failure, GError **error);

/* Closes it, and puts things back as they were. */
void output_discard(struct output *output);

/* Whether `path` is a regular file that starts as a recording does. */
bool output_is_recording(const char *path);

/* Fails with the message for an output that cannot be started. `failure` is an errno. */
bool output_cannot_write(const char *path, int failure, GError **error);

/* Renames it `path`.old, unless something other than a recording has that name. */
bool output_move_to_old(const char *path, GError **error);
