/* Compares two profiles, and tells real changes from noise. prof-sample-diff(1) has the method. */
#pragma once

#include "report/profile/join.h"
#include "report/rows/row.h"

struct diff_options {
    const char *paths[SIDE_COUNT]; /* As the user gave them. */
    bool only_shares;              /* The runs did different amounts of work. */
    double drift_percent; /* One standard deviation of a whole run; NAN for the event's default. */
};

/* How the whole, or one function, differs between the sides. */
struct change {
    double amount[SIDE_COUNT];  /* The mean for a run, in seconds or occurrences. */
    double percent[SIDE_COUNT]; /* Of that side's whole. */
    double p_value;             /* Adjusted for the number of comparisons. */
    bool is_real;               /* Statistically significant. */
};

struct diff {
    struct profile *profile; /* Both sides, from profile_join(). */
    struct diff_options options;
    uint32_t run_count[SIDE_COUNT];
    bool is_drift_measured; /* From repeated runs. Otherwise options.drift_percent is assumed. */
    double common_ratio;    /* After to before, of the typical function. */
    double fault_shift; /* Seconds of the change that slower or faster page faults may explain. */
    struct change whole;
    struct change *self; /* For each function, as is `total`. */
    struct change *total;
    bool *is_node_real; /* For each node: whether its total changed significantly. */
};

/*
 * Compares the first event of sides[BEFORE] that both have. Fails if they share none, or if either
 * has no samples of it. The result borrows the strings of options->paths, but not the sides.
 */
struct diff *diff_new(const struct profile *const sides[SIDE_COUNT],
                      const struct diff_options *options, GError **error);
void diff_free(struct diff *diff);
typedef struct diff Diff; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* The largest real growth, as a percentage of the whole before. */
struct growth {
    double percent;   /* 0 if nothing really grew, or the whole really shrank. */
    const char *name; /* Of the function; NULL for the whole. */
};

/* The name lasts as long as `diff`. */
struct growth diff_worst_growth(const struct diff *diff);

/* The members are listed in prof-sample-diff(1). `limit` is of functions; 0 for all. */
json_t *diff_describe(const struct diff *diff, bool by_total, size_t limit);

/* These print the result of diff_describe(); `by_total` must be as it was there. */
void diff_print_overview(const struct diff *diff, const json_t *description, FILE *out);
void diff_print_tables(const struct diff *diff, const json_t *description, bool by_total,
                       FILE *out);

/* "+12.5%", "new" or "gone". Free it with g_free(). */
char *diff_format_change(double before, double after);
