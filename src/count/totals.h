/* Compares the weight of an event's samples with its count, in one thread over one span of time. */
#pragma once

#include <glib.h>

#include "sampler/handler/protocol.h"

/* The option, with an event, for which `bench overflow` has to call totals_run_target(). */
#define TOTALS_TARGET_OPTION "count-own-work"

struct totals {
    double sampled, counted;
    bool is_time; /* They are then in nanoseconds. */
};

/*
 * Gives a threshold that makes several hundred samples of our work. Fails if there is nothing to
 * compare: the source cannot sample the event, or it is too rare.
 */
bool totals_choose_threshold(const char *name, enum source_id source, double *threshold,
                             GError **error);

/*
 * Records our own program while it works and counts, and fills in *totals. Unless the event is a
 * clock, `name` must give its modes. `folder` is as for recorded_run().
 */
bool totals_measure(const char *name, enum source_id source, double threshold, const char *folder,
                    struct totals *totals, GError **error);

/* Does that work, and prints the working thread's id and its count. */
bool totals_run_target(const char *name, GError **error);
