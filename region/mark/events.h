/*
 * What a begin or an end does, once it is known to be right. It is inline because it is most of an
 * annotation's cost. `thread` is always the calling thread's, from thread_enter().
 */
#pragma once

#include "region/mark/control.h"
#include "region/mark/thread.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* In ticks, and never before the last time that this thread read. */
ALWAYS_INLINE uint64_t thread_now(struct region_thread *thread)
{
    return thread->latest = at_least(clock_ticks(thread->uses_counter), thread->latest);
}

/*
 * Writes a snapshot with no value to each running trace. `index` is the path or key that must be
 * defined before it, or 0.
 */
ALWAYS_INLINE void trace_event(const struct region_thread *thread, enum record_type type,
                               uint32_t operand, uint32_t index, uint64_t now)
{
    for (size_t i = 0; i < thread->running_output_count; i++) {
        struct stream *stream = thread->outputs[i].stream;
        if (LIKELY(stream_is_ready(stream, RECORD_USUAL_SIZE, index)) ||
            stream_prepare(stream, RECORD_USUAL_SIZE, index,
                           (struct stream_context){thread->current, &thread->attributes}))
            stream_commit(stream, stream_start(stream, type, operand, now));
    }
}

/* `node` is a child of the current one. */
ALWAYS_INLINE void open_region(struct region_thread *thread, struct node *node)
{
    if (thread->is_timed) {
        const uint64_t now = thread_now(thread);
        node->began = now;
        region_timer_open(&node->timer, now);
        if (node->shared != NULL) {
            STORE(node->shared->began, now);
            region_timer_open(&node->shared->timer, now);
        }
        trace_event(thread, RECORD_BEGIN, node->index, node->index, now);
    } else {
        node->began = 0;
        region_timer_open_untimed(&node->timer);
    }
    thread->sample_slot = node->sample_slot;
    thread->current = node;
    thread->guess = &node->guess_inside;
}

/*
 * Ends the visit in the node's timer and its shared copy. An untimed one counts from `timed_since`.
 */
ALWAYS_INLINE void close_timers(struct node *node, uint64_t now, uint64_t timed_since)
{
    if (UNLIKELY(node->began == 0)) {
        node->began = at_most(timed_since, now);
        region_timer_close_untimed(&node->timer, now - node->began);
        /* Under a launcher, this is a region that a forked child inherited and now ends. */
        if (node->shared != NULL)
            region_timer_open(&node->shared->timer, node->began);
    } else {
        region_timer_close(&node->timer, now);
    }
    const uint64_t length = now - node->began;
    region_timer_note_visit(&node->timer, length);
    if (node->shared != NULL) {
        region_timer_close(&node->shared->timer, now);
        region_timer_note_visit(&node->shared->timer, length);
    }
}

/* Makes the current region's parent current, without touching timers or traces. */
ALWAYS_INLINE void leave_node(struct region_thread *thread)
{
    struct node *node = thread->current;
    thread->sample_slot = node->parent->sample_slot;
    thread->current = node->parent;
    thread->guess = &node->guess_after;
}

/* Ends the current region. */
ALWAYS_INLINE void close_region(struct region_thread *thread)
{
    struct node *node = thread->current;
    if (thread->is_timed || node->began != 0) {
        const uint64_t now = thread_now(thread);
        close_timers(node, now, LOAD(control.timed_since));
        trace_event(thread, RECORD_END, 0, 0, now);
    } else {
        region_timer_close_untimed(&node->timer, 0);
    }
    leave_node(thread);
}

/* Ends the attribute at this index of `thread->attributes`. */
ALWAYS_INLINE void close_attribute(struct region_thread *thread, size_t place)
{
    if (thread->running_output_count > 0)
        trace_event(thread, RECORD_ATTRIBUTE_END, (uint32_t)(thread->attributes.count - 1 - place),
                    0, thread_now(thread));
    attributes_remove(&thread->attributes, place);
}

/*
 * Starts an annotation, which thread_leave() must finish. NULL if the annotation is to be ignored,
 * and then it needs no thread_leave().
 */
ALWAYS_INLINE struct region_thread *thread_enter(void)
{
    if (!control_is_tracking())
        return NULL;
    struct region_thread *thread = this_thread;
    if (UNLIKELY(thread->epoch != LOAD(control.epoch)) &&
        (thread = thread_follow_control()) == NULL)
        return NULL;
    if (UNLIKELY(thread->is_busy))
        return NULL;
    thread->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return thread;
}

ALWAYS_INLINE void thread_leave(struct region_thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_busy = false;
}

/*
 * Compares `text`, which may be NULL, with a node's name or kind: first by address, with its
 * `literal`, then by content, with its `own` copy.
 */
ALWAYS_INLINE bool is_same_text(const char *text, const char *literal, const char *own)
{
    return LIKELY(text == literal) || (text != NULL && strcmp(text, own) == 0);
}

static inline uint64_t bloom_bits(const char *name)
{
    const uint32_t hash = hash_text(0, name);
    return 1ULL << (hash % 64) | 1ULL << (hash / 64 % 64);
}

/* Notes a begin that was ignored, so that its end will be too. */
static inline void ignored_add(struct ignored_set *ignored, const char *name)
{
    ignored->names = (ignored->count++ > 0 ? ignored->names : 0) | bloom_bits(name);
}

/* Whether an end of this name may belong to an ignored begin. A false answer is certain. */
static inline bool ignored_may_hold(const struct ignored_set *ignored, const char *name)
{
    return UNLIKELY(ignored->count > 0) && (bloom_bits(name) & ~ignored->names) == 0;
}

/*
 * Begins an attribute, which is `integer` if `string` is NULL. Copies the strings. Returns the
 * token for prof_scope_end(): the key's node, or &ignored_attribute.
 */
struct node *open_attribute(struct region_thread *thread, const char *key, const char *string,
                            int64_t integer);

/* Ends the newest attribute of the key, or complains that there is none. */
void end_attribute(struct region_thread *thread, const char *key);

/* The token of an attribute that is open but past a limit. */
extern struct node ignored_attribute;
