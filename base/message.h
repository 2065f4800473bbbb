/* What we tell the user on stderr, and the exit status of our own failures. */
#pragma once

#include <glib.h>

/* These have the same meanings as in env(1) and timeout(1). */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* Prints "prof-sample: MESSAGE", with later lines indented and control characters made harmless. */
void print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error, which the caller keeps, and returns EXIT_OWN_FAILURE. */
int print_failure(const GError *error);

/* If stderr is a terminal, shows on one line the `share` (0 to 1) done and `what` is under way. */
void progress_show(double share, const char *what);

/* Erases the line that progress_show() printed. */
void progress_end(void);
