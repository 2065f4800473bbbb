/* How the library tells its user that something is wrong, without ever stopping the program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The sorts of wrong annotation. Each is reported once in a process. */
enum mistake {
    MISTAKE_REGION_END,
    MISTAKE_ATTRIBUTE_END,
    MISTAKE_NULL,
    MISTAKE_TOO_DEEP,
    MISTAKE_TOO_LONG,
    MISTAKE_NO_ROOM,
};

/* Counts a mistake. True for the first of its sort, which the caller then passes to say(). */
bool note_mistake(enum mistake mistake);

/* Writes one line on stderr, with control characters made harmless. Keeps errno. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Counts a mistake, and evaluates and prints the message only for the first of its sort. */
#define COMPLAIN(mistake, ...) (note_mistake(mistake) ? say(__VA_ARGS__) : (void)0)

/* Complains if the text is so long that it will be cut. */
void check_length(const char *text);

/* Sets errno and prof_error(), and returns -1. */
int set_error(int code, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* set_error() with ENOMEM. */
int set_no_memory(void);

/* set_error() with EINVAL, for a NULL that was passed to the function named. */
int set_null_argument(const char *function);

/* Copies as much of `text` as fits, with control characters as \xNN. Returns the copy's length. */
size_t copy_printable(char *copy, size_t size, const char *text);
