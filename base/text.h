/* Formats names, numbers and commands for people to read. Free every result with g_free(). */
#pragma once

/*
 * Returns a copy of `name` that is valid UTF-8 and safe on a terminal: control characters and
 * invalid bytes become \xNN.
 */
char *text_printable(const char *name);

/* Returns `word` as it must be typed to a shell, quoted only if need be. */
char *text_shell_word(const char *word);

/* Three significant digits and a unit: "1.25 s", "340 ms". */
char *text_seconds(double seconds);

/* Likewise "12.5 M", but a whole number below 100,000 in full. */
char *text_count(double count);

/* What to type to run this program: its name if PATH leads to it, else a path. */
char *text_own_command(void);
