#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Sets *error (unless `error` is NULL) and returns false, so that a failure is one statement.
 * The message is for the user: it names the cause, then the remedy.
 */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The message's first line, without its full stop. Free it with g_free(). */
char *error_cause(const GError *error);

/* The rest of the message as one line, or NULL if there is none. Free it with g_free(). */
char *error_remedy(const GError *error);
