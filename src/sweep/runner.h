/*
 * Runs a workload under the real sampler at one threshold, a slice at a time. A slice is a short
 * spell of our built-in work, or one whole run of the user's command. Between slices the workload
 * stands still, and so does its counter, so any number of runners can take turns.
 */
#pragma once

#include "bench/workload/slices.h"
#include "src/record/events/plan.h"

struct workload {
    const char *program; /* The path of the user's command, or NULL for the built-in work. */
    char *const *argv;
    struct slice_setup setup; /* For the built-in work. */
    bool has_empty_handler;   /* The handler counts interrupts, but captures no stack. */
};

/* What one slice measured. */
struct slice {
    double work;    /* Units, or runs of the command. */
    double seconds; /* On a processor, summed over the threads. */
    double interrupts;
    bool stalled; /* Interrupts left it no time. The runner is then of no more use. */
};

struct runner;

/*
 * Copies `plan`; with NULL, the workload runs without the sampler. `workload` is borrowed until
 * runner_free(), which also kills the built-in work's process.
 */
struct runner *runner_new(const struct workload *workload, const struct plan *plan, GError **error);
void runner_free(struct runner *runner);

/*
 * Runs one slice and fills in *slice. A stall is not a failure. `seconds` is the length of a slice
 * of built-in work. For a command it is the time that a run takes without the sampler, which only
 * sets how long to wait before calling it stalled.
 */
bool runner_run(struct runner *runner, double seconds, struct slice *slice, GError **error);

/*
 * How often the kernel has throttled the counter; NAN if the source gets no such records. The
 * runner must have a plan.
 */
double runner_throttle_records(const struct runner *runner);
