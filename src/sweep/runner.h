/*
 * A workload under the real sampler at one threshold, run a slice at a time. Between slices it
 * stands still, and so does its counter, so any number of runners can take turns.
 */
#pragma once

#include "bench/workload/slices.h"
#include "src/record/events/plan.h"

struct workload {
    const char *program; /* The user's command, for which a slice is a run; or NULL for ours. */
    char *const *argv;
    struct slice_setup setup;
    bool has_empty_handler;
};

struct slice {
    double work;    /* Units, or runs of the command. */
    double seconds; /* On a processor, summed over the threads. */
    double interrupts;
    bool stalled; /* Interrupts left it no time. The runner is then of no more use. */
};

struct runner;

/* With a NULL `plan`, the workload runs without the sampler. */
struct runner *runner_new(const struct workload *workload, const struct plan *plan, GError **error);
void runner_free(struct runner *runner);

/* For a command, `seconds` is how long it takes undisturbed, or 0 if that is not known yet. */
bool runner_run(struct runner *runner, double seconds, struct slice *slice, GError **error);

/* How often the kernel has throttled the counter; NAN if the source gets no such records. */
double runner_throttle_records(const struct runner *runner);
