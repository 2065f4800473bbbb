/* The whole of `prof-sample report`: an overview, then the table that was asked for. */
#pragma once

#include "report/tables/balance.h"
#include "report/tables/calls.h"
#include "report/tables/flat.h"

enum report_view {
    REPORT_USUAL, /* Functions, then regions if there are any, and for a job its balance. */
    REPORT_FLAT,
    REPORT_CALLS,
    REPORT_REGIONS,
    REPORT_BALANCE,
    REPORT_ACTIVITIES,
};

struct report {
    enum report_view view;
    struct view_options options;
    size_t region_limit;      /* Rows of regions, in place of options.limit. */
    enum grouping grouping;   /* For REPORT_FLAT. */
    enum direction direction; /* For REPORT_CALLS, as is `function`. */
    const char *function;     /* Whose callers or callees to show; NULL for the whole tree. */
    enum unit_kind unit_kind; /* For REPORT_BALANCE. */
    bool blames;              /* The table is of the waiting that each stack caused. */
    bool as_json;
};

/* Sets the parts of a request that this report needs. */
void report_prepare(const struct report *report, struct profile_request *request);

/*
 * `profile` must have been loaded with such a request. Fails, before it prints anything, if the
 * profile lacks the samples, regions or function that the report is about. Blaming changes the
 * profile.
 */
bool report_write(const struct report *report, struct profile *profile, FILE *out, GError **error);
