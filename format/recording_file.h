/* Opens and closes the file that a recording is written to, without overwriting any other. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct recording_file {
    int fd;
    char *path;
    bool is_file;       /* Not a device or a pipe. */
    bool was_created;   /* The path did not exist before it was opened. */
    bool moved_earlier; /* An earlier recording was renamed `path`.old. */
};

/*
 * Opens `path` for a new recording, and locks it against other runs. An earlier recording moves to
 * `path`.old. Any other file with contents, under either name, is left alone and makes this fail.
 * After success, call recording_file_close() or recording_file_discard().
 */
bool recording_file_open(struct recording_file *output, const char *path, GError **error);

/*
 * Closes the file and frees output->path. `failure` is the errno of an earlier write that failed,
 * or 0. Fails if that or the close did; the file is kept either way. If it has been removed
 * meanwhile, it fails too, and saves a copy in the working or else the temporary directory.
 */
bool recording_file_close(struct recording_file *output, int failure, GError **error);

/* Closes the file, drops what was written to it, and restores any earlier recording. */
void recording_file_discard(struct recording_file *output);

/* Whether `path` is a regular file that starts as a recording does. */
bool is_recording_file(const char *path);

/* Fails with the message for an output that cannot be started. `failure` is an errno. */
bool recording_file_cannot_write(const char *path, int failure, GError **error);

/* Renames `path` to `path`.old. Fails if something other than a recording has that name. */
bool recording_file_move_to_old(const char *path, GError **error);
