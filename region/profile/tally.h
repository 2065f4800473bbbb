/*
 * Sums what the threads' meters gain while it runs. The threads do nothing for it, so any number of
 * tallies cost them the same as one. Any thread may call these; an int is 0, or -1 from
 * set_error().
 */
#pragma once

#include "region/mark/control.h"
#include "region/profile/table.h"

struct tally {
    struct table sum;
    struct timescale scale;
    bool is_running;
    struct trace *trace; /* Starts and stops with it. May be NULL. */
    struct tally *next;
};

void tally_init(struct tally *tally, struct trace *trace);
void tally_destroy(struct tally *tally);

int tally_set_running(struct tally *tally, bool running);

/* Adds the sums so far to `table` unless it is NULL, and then clears them if asked. */
int tally_read(struct tally *tally, struct table *table, struct timescale *scale, bool clear);
