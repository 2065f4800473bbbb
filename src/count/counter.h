/*
 * Counts an event without interrupts. With more events than hardware counters, the kernel
 * multiplexes them, and each count is scaled up from the time for which it ran. On a hybrid CPU a
 * term has a part for each type of core, and the time on other types is not time missed.
 */
#pragma once

#include "src/count/counted_event.h"

enum counter_scope {
    COUNT_THIS_THREAD,
    COUNT_CHILDREN, /* Programs started from now on, from their exec, with all that they start. */
};

typedef struct counter {
    const struct counted_event *counted;
    size_t open_count;
    int fds[EVENT_MOST_TERMS * MAX_CORE_TYPES]; /* Each part of each term, in order. */
    /* On a hybrid CPU, descriptors that time the stay on the cores where the event counts. */
    GArray *stays;
} counter;

struct count {
    double value; /* Scaled to the whole time; NAN if it never had a counter. */
    double share; /* The part of the time, from 0 to 1, for which it had one. */
};

/*
 * Opens the event's terms. `counted` must outlive the counter. Call counter_stop() when done; after
 * a failure nothing is open.
 */
bool counter_start(struct counter *counter, const struct counted_event *counted,
                   enum counter_scope scope, GError **error);

/* The count since the start. The counter keeps running. */
struct count counter_read(const struct counter *counter);

/* Closes the descriptors. It is harmless on a zeroed or a stopped counter. */
void counter_stop(struct counter *counter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(counter, counter_stop)

/* What the event counts in work_exercise(). NAN, with the error, if it cannot be counted. */
double counter_try(const struct counted_event *counted, GError **error);

/* Whether all the terms of both get a counter at the same time. */
bool counter_fit_together(const struct counted_event *first, const struct counted_event *second);
