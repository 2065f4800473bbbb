/* What the library knows of each thread that annotates. */
#pragma once

#include "region/shared/area.h"
#include "region/stream/stream.h"

enum {
    RECENT_BITS = 9
};

/* A thread's stream into one tracing channel. */
struct tap {
    struct stream *stream;
    struct trace *trace;
};

/* Regions, or attributes, that are open but past a limit. */
struct ignored {
    uint64_t count;
    uint64_t names; /* A Bloom filter. */
};

/* Never freed: when its thread ends, a later one takes it over, with its paths and timers. */
struct region_thread {
    uint64_t epoch; /* The control's, when this thread last followed it. */
    bool is_busy;   /* Inside an annotation; one that interrupts it is ignored. */
    bool is_timed;
    bool uses_counter;
    volatile uint32_t sampled_as;
    struct node *current;
    struct node **guess;      /* At the next region to begin, for names in a reused buffer. */
    uint64_t latest;          /* The last time read, so that time never runs backwards. */
    size_t running_tap_count; /* Those taps come first. */
    struct tap *taps;
    struct ignored ignored_regions;
    struct ignored ignored_attributes;
    struct attributes attributes;
    struct node *last_key; /* Its guess_after is at the next key to begin. */

    size_t tap_count;
    size_t tap_capacity;
    uint32_t tenancy; /* Counts the threads that have had this. */
    /* What was open at fork(); the child need not end it. */
    size_t inherited_depth;
    size_t inherited_attributes;
    bool has_doubts; /* Some node's doubted_visit is set. */
    uint32_t slot;   /* In the launcher's area, or 0. */
    struct region_thread *next_vacant;
    /* Regions lately begun, by the addresses of the parent and the name. It spares hashing the
     * name. */
    struct node *recent[1 << RECENT_BITS];

    /* Other threads read these. */
    struct paths paths; /* The root's timer is open while the thread lives. */
    uint32_t number;
    _Atomic uint32_t tid;
    _Atomic uint64_t session; /* The control's; if it is behind, the open regions are stale. */
    struct region_thread *_Atomic next;
};

/* Never NULL: before its first annotation, a thread has one whose epoch is never current. */
extern __thread struct region_thread *this_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* All of them, by number. Any thread may walk the list. */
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

/* Finds or adds a child of `parent`, ready for this thread's use. NULL past a limit. */
struct node *thread_node(struct region_thread *thread, struct node *parent, const char *kind,
                         const char *name);

/* Writes the open regions as "outer/inner" for a message, the innermost few of them. */
const char *thread_describe(const struct region_thread *thread, char *text, size_t size);

/* For the control to call once, and in the child of a fork. */
void threads_init(void);
void threads_restart_after_fork(void);
