/*
 * Errors for the user. Throughout the tree, a function that takes a `GError **error` reports
 * failure by returning false or NULL and setting *error, which the caller then frees. `error` may
 * be NULL if the reason is not wanted. Other headers mention only the exceptions to this.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Sets *error and returns false, so that a failure is one statement. The message's first line gives
 * the cause, and any later lines give the remedy.
 */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The message's first line, without its full stop. Free it with g_free(). */
char *error_cause(const GError *error);

/* The rest of the message as one line, or NULL if there is none. Free it with g_free(). */
char *error_remedy(const GError *error);
