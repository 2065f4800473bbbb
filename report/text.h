#pragma once

/*
 * Returns a copy of `name` that is valid UTF-8 and safe on a terminal: control characters and
 * invalid bytes become \xNN. Free it with g_free().
 */
char *text_printable(const char *name);
