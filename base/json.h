/*
 * Results are built as JSON, and their tables printed from that, so the two cannot disagree. A row
 * is a JSON object. Its keys are ASCII, and a setter replaces any member with the same key.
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
void row_set_count(json_t *row, const char *key, uint64_t count);

/* Stores the nanoseconds as seconds. */
void row_set_seconds(json_t *row, const char *key, uint64_t ns);

/* Copies `text`, which must be valid UTF-8. NULL sets null. */
void row_set_text(json_t *row, const char *key, const char *text);

/* Likewise for any bytes, through text_printable(). It frees `text` with g_free(). */
void row_take_text(json_t *row, const char *key, char *text);

/* NAN, 0 and "" if there is no such member. The row keeps its text. */
double row_get(const json_t *row, const char *key);
uint64_t row_count(const json_t *row, const char *key);
const char *row_text(const json_t *row, const char *key);

/* A whole document, as --json prints it. Here and below, a failed write shows in ferror(out). */
void print_json(const json_t *document, FILE *out);

/* For a document that is streamed: an object without its braces, and any value on one line. */
void print_json_members(const json_t *object, FILE *out);
void print_json_inline(const json_t *value, FILE *out);
