/* The file that a recording is written to, and the care not to lose another by it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct recording_file {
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
bool recording_file_open(struct recording_file *output, const char *path, GError **error);

/* `failure` is the errno of a write that failed, or 0. */
bool recording_file_close(struct recording_file *output, int failure, GError **error);

/* Closes it, and puts things back as they were. */
void recording_file_discard(struct recording_file *output);

/* Whether `path` is a regular file that starts as a recording does. */
bool is_recording_file(const char *path);

/* Fails with the message for an output that cannot be started. `failure` is an errno. */
bool recording_file_cannot_write(const char *path, int failure, GError **error);

/* Renames it `path`.old, unless something other than a recording has that name. */
bool recording_file_move_to_old(const char *path, GError **error);
