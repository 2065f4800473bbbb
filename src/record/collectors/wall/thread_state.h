/* Reads another thread's state from /proc, without waking it or stopping it. */
#pragma once

#include "src/record/recorder/recorder.h"

/*
 * The scheduler's totals for a thread: its time on a processor, its time waiting for one, and how
 * often it got one. They are exact while the thread is blocked, and lag while it runs.
 */
struct schedstat {
    uint64_t running_ns, queued_ns, timeslices;
};

struct polled_thread {
    uint32_t pid, tid;
    int schedstat_fd; /* -1 if descriptors are scarce; each read then opens the file. */
    struct stack_history history;
};

/* Fills in *polled. It cannot fail: if the thread has gone, the first read says so. */
void polled_thread_open(struct polled_thread *polled, uint32_t pid, uint32_t tid);
void polled_thread_close(struct polled_thread *polled);

/* False once the thread has gone. */
bool polled_thread_read_schedstat(const struct polled_thread *polled, struct schedstat *schedstat);

/* Reads the thread's name. False once the thread has gone. */
bool polled_thread_read_name(const struct polled_thread *polled, char name[THREAD_NAME_SIZE]);

enum polled_state {
    POLLED_GONE,
    POLLED_RUNNABLE, /* On a processor, or waiting for one. */
    POLLED_BLOCKED,
    POLLED_CLONING,   /* Blocked in clone(), until the child ends or execs. */
    POLLED_FORBIDDEN, /* We may not read it: its process has made itself undumpable. */
};

/* If it is blocked, sets *registers to the few that /proc gives, enough to start a walk. */
enum polled_state polled_thread_read_state(const struct polled_thread *polled,
                                           struct unwind_registers *registers);
