/* Finds the recordings in a directory, and in particular those of a job's ranks. */
#pragma once

#include <glib.h>

#include "format/recording.h"

/* The file of names that a directory's recordings share. It is itself a recording, with no run. */
#define SHARED_NAMES_FILE "job.names"

/* The key of the metadata that lists a job's sampled ranks, where they are not all. */
#define SAMPLED_RANKS_KEY "sampled-ranks"

/* Returns "DIRECTORY/rank-N.prof". Free it with g_free(). */
char *directory_rank_path(const char *directory, uint32_t rank);

/* Whether `name`, which has no directory, is of the form "rank-N.prof". If so, *rank is N. */
bool directory_parse_rank(const char *name, uint32_t *rank);

/* What a recording's first run and last chunk tell, without reading the rest. */
struct recording_peek {
    char *job; /* "" outside a job. Free it with g_free(). */
    int64_t start_unix_ns;
    bool is_complete;
};

/* Fills in *peek. False, with nothing to free, if the file is missing, unreadable or has no run. */
bool directory_peek(const char *path, struct recording_peek *peek);

/* The files that a command's RECORDING arguments stand for. Both arrays own their strings. */
struct inputs {
    GPtrArray *paths;
    GPtrArray *warnings;
    bool has_directory; /* At least one argument was a directory. */
};

/*
 * Expands a user's NULL-terminated list of files and directories, all of which must exist; "-" is
 * kept as it is. In a directory, files named *.prof count even if damaged, so that they get
 * reported. Hidden files, *.old, and the ranks of all but the latest job, merged or not, are left
 * out. Call inputs_clear() whatever the result.
 */
bool inputs_list(struct inputs *inputs, const char *const *arguments, GError **error);

void inputs_clear(struct inputs *inputs);
typedef struct inputs Inputs; /* For g_auto(). */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)
