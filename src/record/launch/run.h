/* One recorded run, from the fork or the attach to the finished file. */
#pragma once

#include "src/record/events/plan.h"
#include "src/record/launch/job.h"

struct run_options {
    const char *program;   /* From spawn_find_program(), */
    uint32_t pid;          /* or a process that already runs. */
    char *const *argv;     /* The command line, of either. */
    const struct job *job; /* Prepared: it knows where to record. */
    const struct plan *plan;
    uint64_t delay_ns, duration_ns; /* As for pause_init(). */
    const char *only_region;        /* --region, or NULL. */
    bool wait_for_all, quiet;
};

struct run_outcome {
    int wait_status;     /* The target's; 0 for a process that we attached to. */
    int exit_status;     /* Ours, after a failure. */
    char *readable_path; /* Where the recording can be read back; NULL if it went to a pipe. */
};

/*
 * Runs or attaches to the target, records it, and fills in *outcome, whose readable_path the caller
 * frees with g_free(). Call spawn_take_over_process() first. After a failure the target may still
 * have run: the file then holds what could be written.
 */
bool run_and_record(const struct run_options *options, struct run_outcome *outcome, GError **error);
