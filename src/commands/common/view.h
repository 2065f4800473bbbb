/* What the subcommands that show a profile share: their RECORDING arguments and their filters. */
#pragma once

#include <argp.h>

#include "report/profile/profile.h"

/* Starts zeroed, but for the parts of `request` that the subcommand itself needs. */
struct view {
    struct profile_request request;
    const char *const *paths; /* The rest of argv; NULL if there was none. */
    bool can_root;            /* Whether to offer --regions and --threads. */
};

/*
 * Parses a subcommand's `own` options, whose parser gets `input`, together with the filters, and
 * exits if they are wrong. The arguments that its parser leaves, by returning ARGP_ERR_UNKNOWN, are
 * the recordings. `own` must not use the filters' keys: -e, and those from 0x1000.
 */
void view_parse(struct view *view, const struct argp *own, void *input, int argc, char **argv);

/* Tunes malloc for reading many or large recordings. view_load() calls it itself. */
void view_tune_allocator(void);

/* The newer of DEFAULT_RECORDING and DEFAULT_JOB_DIRECTORY; the first if neither exists. */
const char *view_default_recording(void);

/*
 * Loads view->paths; without any, the latest recording made without -o or, if there is none, piped
 * input. It prints any warnings. The caller frees the profile. On failure it prints the error and
 * returns NULL.
 */
struct profile *view_load(const struct view *view);

/* Likewise for a view of one event: fails if there is none, and says so if there are others. */
struct profile *view_load_one_event(const struct view *view);
