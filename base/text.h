/* Formats names, numbers and commands for people to read. Free every result with g_free(). */
#pragma once

#include <stddef.h>

/*
 * Returns a copy of `name` that is valid UTF-8 and safe on a terminal: control characters and
 * invalid bytes become \xNN.
 */
char *text_printable(const char *name);

/* Returns `text` with `replacement` in place of each `wanted`. */
char *text_replace(const char *text, const char *wanted, const char *replacement);

/* `bytes` may be NULL if there are none, which an old GLib would complain of. */
char *text_base64(const void *bytes, size_t size);

/* Returns `path` from the root, without "." or ".." or doubled slashes. It looks at no file. */
char *text_tidy_path(const char *path);

/* Returns `word` as it must be typed to a shell, quoted only if need be. */
char *text_shell_word(const char *word);

/* Three significant digits and a unit: "1.25 s", "340 ms". */
char *text_seconds(double seconds);

/* Likewise "12.5 M", but a whole number below 100,000 in full. */
char *text_count(double count);

/* What to type to run this program: its name if PATH leads to it, else a path. */
char *text_own_command(void);
