#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Sets *error (unless `error` is NULL) and returns false, so that a failure is one statement.
 * The message is for the user: it names the cause, then the remedy.
 */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
