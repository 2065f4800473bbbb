/*
 * Opens the run's perf events on threads of other processes. An attachment is the set for one
 * thread: each event, once for each processor. Threads and processes that it starts later inherit
 * the events. The kernel closes them when we end, however that happens.
 */
#pragma once

#include "src/record/collectors/outside/cpu_buffers.h"
#include "src/record/events/plan.h"

struct attachments;

/* What the event id in a kernel record stands for. */
struct attached_event {
    uint32_t tid; /* The thread that we attached to; the record may be from one that it started. */
    uint32_t event;        /* An index into the plan. */
    unsigned part;         /* As for encoding_attr(). */
    uint64_t fixed_period; /* 0 if the kernel adapts it; each sample then has its own. */
};

/* Starts empty. Borrows `plan` and `buffers` until attachments_free(). */
struct attachments *attachments_new(const struct plan *plan, const struct cpu_buffers *buffers);

/*
 * Attaches to the thread, and returns 0 or the error number. With `from_next_exec`, only the
 * programs that it or its children exec later are sampled.
 */
int attachments_add(struct attachments *attachments, uint32_t tid, bool from_next_exec);

/* Whether we attached to this very thread. One that only inherited the events does not count. */
bool attachments_has(const struct attachments *attachments, uint32_t tid);

/* NULL for an id that is none of ours. The result lasts until its attachment is closed. */
const struct attached_event *attachments_find(const struct attachments *attachments, uint64_t id);

/*
 * Closes, in two steps, the attachments whose threads have all ended. Read the buffers between the
 * two, since attachments_find() no longer knows the last records of a closed one.
 */
void attachments_mark_ended(struct attachments *attachments);
void attachments_close_ended(struct attachments *attachments);

/* For how long an event should have been counting, and for how much of that it was. */
struct counter_times {
    uint64_t enabled_ns, running_ns;
};

/* Fills in each event's, summed over every thread so far. */
void attachments_read_times(const struct attachments *attachments,
                            struct counter_times times[MAX_EVENTS]);

/* How soon the buffers must be read again; UINT64_MAX if nothing is attached. */
uint64_t attachments_read_interval_ns(const struct attachments *attachments);

void attachments_free(struct attachments *attachments);
