/* A directory of recordings, and in particular that of a job's ranks. */
#pragma once

#include <glib.h>

#include "format/recording.h"

/* The names that a directory's recordings share. It is itself a recording, with no run. */
#define SHARED_NAMES_FILE "job.names"

/* The key of the metadata that lists a job's sampled ranks, where they are not all. */
#define SAMPLED_RANKS_KEY "sampled-ranks"

/* Free it with g_free(). */
char *directory_rank_path(const char *directory, uint32_t rank);

/* Whether `name` is that of a rank's file, and whose. */
bool directory_parse_rank(const char *name, uint32_t *rank);

/* What the two ends of a recording tell. */
struct recording_peek {
    char *job; /* Free it with g_free(). */
    int64_t start_unix_ns;
    bool is_complete;
};

/* False if the file is missing or unreadable. */
bool directory_peek(const char *path, struct recording_peek *peek);

struct inputs {
    GPtrArray *paths;
    GPtrArray *warnings;
    bool has_directory;
};

/*
 * Expands a user's NULL-terminated list of files and directories, all of which must exist. In a
 * directory, files named *.prof count even if damaged, so that they get reported; *.old, hidden
 * files and the ranks of all but the latest job, merged or not, do not. Clear `inputs` whatever the
 * result.
 */
bool inputs_list(struct inputs *inputs, const char *const *arguments, GError **error);

void inputs_clear(struct inputs *inputs);
typedef struct inputs Inputs; /* For g_auto(). */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)
