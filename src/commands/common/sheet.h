/*
 * What `events`, `doctor`, `stat` and `bench` share. Each builds its result as JSON and prints its
 * tables from that, so the two cannot disagree.
 */
#pragma once

#include <argp.h>

#include "report/rows/row.h"

typedef json_t Json; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_decref)

struct sheet_options {
    bool json;
    bool quick;
};

/* Children for argp, whose input is a struct sheet_options: --json, and --json with --quick. */
extern const struct argp_child SHEET_JSON[], SHEET_JSON_AND_QUICK[];

/* For a command with no options of its own. `children` is one of the above. */
struct sheet_options sheet_parse(int argc, char **argv, const struct argp_child *children,
                                 const char *summary);

/* An option's argument, as a whole number within bounds. Exits if it is not. */
unsigned sheet_parse_number(const struct argp_state *state, const char *option, const char *text,
                            unsigned least, unsigned most);

enum sheet_format {
    SHEET_TEXT,
    SHEET_NOTE, /* Text that may be shortened to fit the terminal. */
    SHEET_COUNT,
    SHEET_SECONDS,
    SHEET_PERCENT,
    SHEET_MARGIN, /* Percentage points either way. */
    SHEET_DECIMAL,
    SHEET_YES_NO,
};

struct sheet_column {
    const char *heading;
    const char *key; /* NULL ends a list of columns. */
    enum sheet_format format;
};

/* One line for each object in `rows`. A column in which no row has a value is left out. */
void sheet_print(const json_t *rows, const struct sheet_column *columns, FILE *out);

void sheet_print_json(const json_t *result, FILE *out);

/* Shows how far the work is, if stderr is a terminal. sheet_progress_end() wipes that. */
void sheet_progress(double share, const char *what);
void sheet_progress_end(void);

/* An error's first line, without its full stop, and the rest. Free each with g_free(). */
char *sheet_cause(const GError *error);
char *sheet_remedy(const GError *error);

/* Sets a member to a string that it then frees. */
void sheet_take_text(json_t *row, const char *key, char *text);

/* Sets a member to a number, or to null if that is not finite. */
void sheet_set(json_t *row, const char *key, double value);
