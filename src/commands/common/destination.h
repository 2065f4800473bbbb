/*
 * The file that a view writes with -o. It is written under a temporary name, and replaces any
 * earlier file only once it is complete.
 */
#pragma once

#include <stdio.h>

#include "report/profile/profile.h"

struct destination {
    FILE *file; /* Where the caller writes. */
    const char *path;
    char *final_path;     /* With links resolved. */
    char *temporary_path; /* NULL for standard output, a pipe or a device. */
};

/*
 * Opens `path`, where "-" is standard output. It refuses to replace a recording, or any input of
 * `profile`, which may be NULL. After success, call destination_close(); `path` must last until
 * then.
 */
bool destination_open(struct destination *destination, const char *path,
                      const struct profile *profile, GError **error);

/* Whether destination_open() would succeed now. Changes nothing. */
bool destination_check(const char *path, GError **error);

/*
 * Closes the file and renames it into place. If any write failed, it fails and removes the
 * temporary file. Standard output stays open, for main() to check.
 */
bool destination_close(struct destination *destination, GError **error);
