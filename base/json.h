/*
 * Builds and prints results as JSON. Their text tables are printed from the same JSON, so the two
 * cannot disagree. A row is a JSON object. Its keys are ASCII, and a setter replaces any member
 * with the same key.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

typedef json_t Json; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_decref)

/* A new reference to a number, or to null if `value` is not finite. */
json_t *row_number(double value);

/* Takes over the reference to `value`. */
void row_set(json_t *row, const char *key, json_t *value);

/* Sets null if `value` is not finite. */
void row_set_number(json_t *row, const char *key, double value);

/* Counts above INT64_MAX, the largest integer that Jansson holds, are stored as that. */
void row_set_count(json_t *row, const char *key, uint64_t count);

/* Stores the nanoseconds as seconds. */
void row_set_seconds(json_t *row, const char *key, uint64_t ns);

/* Copies `text`, which must be valid UTF-8. NULL sets null. */
void row_set_text(json_t *row, const char *key, const char *text);

/* Likewise for any bytes, through text_printable(). It frees `text` with g_free(). */
void row_take_text(json_t *row, const char *key, char *text);

/*
 * These return NAN, 0 and "" if `row` is NULL or has no such member of that type. The text is
 * borrowed from the row, and lasts until the member is replaced.
 */
double row_get(const json_t *row, const char *key);
uint64_t row_count(const json_t *row, const char *key);
const char *row_text(const json_t *row, const char *key);

/* Prints a whole document for --json. Here and below, a failed write shows in ferror(out). */
void print_json(const json_t *document, FILE *out);

/* For a document that is streamed: an object without its braces, and any value on one line. */
void print_json_members(const json_t *object, FILE *out);
void print_json_inline(const json_t *value, FILE *out);
