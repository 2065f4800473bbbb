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
 * Parses a subcommand's own options, whose parser gets `input`, together with the filters. The
 * arguments that its parser leaves, by returning ARGP_ERR_UNKNOWN, are the recordings. The filters
 * have keys from 0x1000, and the short option -e.
 */
void view_parse(struct view *view, const struct argp *own, void *input, int argc, char **argv);

/* Call before reading many or large recordings. */
void view_tune_allocator(void);

/* The later of the file and the job's directory that a run without -o makes. */
const char *view_default_recording(void);

/*
 * Loads view->paths; without any, the latest recording made without -o or, if there is none, piped
 * input. Prints warnings, and on failure the error, and then returns NULL.
 */
struct profile *view_load(const struct view *view);

/* Likewise for a view of one event: fails if there is none, and says so if there are others. */
struct profile *view_load_one_event(const struct view *view);
