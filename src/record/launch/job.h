/*
 * A launcher's part in a parallel job. Each rank writes its own file in one directory. The ranks
 * never talk to each other, wait for each other's programs or depend on file locks. Outside a job,
 * these calls change nothing.
 */
#pragma once

#include <argp.h>

#include "format/writer.h"
#include "src/record/recorder/rank.h"

/* Starts zeroed. */
struct job {
    const char *sampled_ranks; /* --ranks; NULL for all. */

    /* Set by job_prepare(). */
    bool is_rank;      /* If so, print no summary. */
    bool is_untouched; /* --ranks leaves this one out: just exec the command. */
    char *path;        /* For writer_open(). The caller frees it. */

    struct rank rank;
    const char *directory; /* NULL unless this rank writes into one. */
    bool is_leader;        /* The lowest sampled rank. */
    /* The leader's socket to the process that stores the names if the job is killed, or -1. */
    int naming_watchdog;
    int64_t start_us; /* From g_get_monotonic_time(). */
};

/* An argp child whose input is a struct job. Its keys start at 0x1100. */
extern const struct argp job_argp;

/*
 * `output` is what -o gave, or NULL; it must outlive the job. Makes the directory, and renames an
 * earlier job's files to *.old. It may fork, so call it before any thread is started.
 */
bool job_prepare(struct job *job, const char *output, GError **error);

/* Sets the job and rank in `run`, and calls writer_open() on job->path. */
struct writer *job_open_writer(const struct job *job, struct recording_run run, GError **error);

/*
 * Call after writer_finish(). The last rank to end looks up the names for all, as does the first to
 * fail, since the rest are then about to be killed. The leader prints the job's one message.
 */
void job_finish(const struct job *job, int wait_status, bool is_quiet);
