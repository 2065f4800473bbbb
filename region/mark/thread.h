/* What the library knows of each thread that annotates. */
#pragma once

#include "region/shared/area.h"
#include "region/stream/stream.h"

enum {
    RECENT_BITS = 9 /* Log2 of the entries in a thread's cache of regions. */
};

/* A thread's stream into one tracing channel. */
struct trace_output {
    struct stream *stream;
    struct trace *trace;
};

/* Regions, or attributes, whose begins were ignored for being past a limit, and have yet to end. */
struct ignored_set {
    uint64_t count;
    uint64_t names; /* A Bloom filter, which needs no memory for each name. */
};

/* Never freed: when its thread ends, a later one takes it over, with its paths and timers. */
struct region_thread {
    uint64_t epoch; /* The control's, when this thread last followed it. */
    bool is_busy;   /* Inside an annotation; one that interrupts it is ignored. */
    bool is_timed;  /* Some consumer is running, so annotations read the clock. */
    bool uses_counter;
    volatile uint32_t sample_slot; /* The current region's. The sampler's handler reads it. */
    struct node *current;          /* The innermost open region, or the root. */
    struct node **guess;         /* The guess_inside or guess_after that predicts the next begin. */
    uint64_t latest;             /* The last time read, so that time never runs backwards. */
    size_t running_output_count; /* Those of running traces come first in `outputs`. */
    struct trace_output *outputs;
    struct ignored_set ignored_regions;
    struct ignored_set ignored_attributes;
    struct attributes attributes;
    struct node *last_key; /* The key begun last, whose guess_after predicts the next. */

    size_t output_count;
    size_t output_capacity;
    uint32_t generation; /* Counts the threads that have used this struct. */
    /* What was open at fork(); the child need not end it. */
    size_t inherited_depth;
    size_t inherited_attributes;
    bool has_unmatched_end; /* Some node's unmatched_end_visit is set. */
    uint32_t slot;          /* In the launcher's area, or 0. */
    struct region_thread *next_free;
    /* A cache of regions by the addresses of parent and name, which saves hashing the name. */
    struct node *recent[1 << RECENT_BITS];

    /* Other threads read these. */
    struct paths paths; /* The root's timer is open while the thread lives. */
    uint32_t number;
    _Atomic uint32_t tid;
    _Atomic uint64_t disable_count; /* If behind the control's, the open regions are stale. */
    struct region_thread *_Atomic next;
};

/* Never NULL: before its first annotation, a thread has one whose epoch is never current. */
extern __thread struct region_thread *this_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Starts the list of all of them, by number; NULL if there are none. Any thread may walk it. */
struct region_thread *first_thread(void);

static inline struct region_thread *next_thread(const struct region_thread *thread)
{
    return atomic_load_explicit(&thread->next, memory_order_acquire);
}

/*
 * Brings the calling thread up to date with the control, setting it up first if need be. NULL if
 * annotations are to be ignored.
 */
struct region_thread *thread_follow_control(void);

/*
 * Finds or adds a child of `parent`, ready for the calling thread's use. Past a limit or out of
 * memory, it complains and returns NULL.
 */
struct node *thread_node(struct region_thread *thread, struct node *parent, const char *kind,
                         const char *name);

/*
 * Returns a phrase for a message, such as `in "outer/inner"`, with the innermost few open regions.
 * The result is `text`, a buffer of `size` bytes, or a constant.
 */
const char *thread_describe(const struct region_thread *thread, char *text, size_t size);

/* Called once, by control_init(). */
void threads_init(void);

/* Called in the child of a fork, without the control's lock. */
void threads_restart_after_fork(void);
