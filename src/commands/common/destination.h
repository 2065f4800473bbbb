/* The file that a view writes with -o. It takes the place of an earlier one only once it is whole.
 */
#pragma once

#include <stdio.h>

#include "report/profile/profile.h"

struct destination {
    FILE *file;
    const char *path;
    char *final_path;     /* With links resolved. */
    char *temporary_path; /* NULL for standard output, a pipe or a device. */
};

/* "-" is standard output. Refuses to replace a recording, or any input of `profile` if given. */
bool destination_open(struct destination *destination, const char *path,
                      const struct profile *profile, GError **error);

/* Whether destination_open() would succeed now. Changes nothing. */
bool destination_check(const char *path, GError **error);

/* Reports any write that failed. */
bool destination_close(struct destination *destination, GError **error);
