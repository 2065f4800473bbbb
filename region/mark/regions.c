/* Begins and ends regions, and recovers from those that do not match. */

#include "region/mark/events.h"
#include "region/support/errors.h"

static const char default_kind[] = "region";

/* The token of a region that is open but past a limit. */
static struct node ignored_region;

/* Ends `node`, which is open, and every region inside it. */
static void close_through(struct region_thread *thread, const struct node *node)
{
    while (thread->current != node->parent)
        close_region(thread);
}

/*
 * An end that matched nothing is either one too many or misspelt. If the region that it was in
 * begins again, it was misspelt: end that region now, or a loop would nest it up to the limit.
 */
static void end_if_misspelt(struct region_thread *thread, const char *name)
{
    for (const struct node *node = thread->current; node->depth > 0; node = node->parent)
        if (node->unmatched_end_visit == LOAD(node->timer.visits) + 1 &&
            node_is_named(node, name)) {
            close_through(thread, node);
            return;
        }
}

ALWAYS_INLINE struct node **recent_entry(struct region_thread *thread, const char *name)
{
    const uint64_t key = (uintptr_t)name + 3 * (uintptr_t)thread->current;
    return &thread->recent[key * GOLDEN_RATIO >> (64 - RECENT_BITS)];
}

ALWAYS_INLINE bool is_region(const struct node *node, const char *kind, const char *name)
{
    return is_same_text(name, node->literal_name, node->name) &&
           is_same_text(kind, node->literal_kind, node->kind);
}

/*
 * Finds the region without hashing its name. The cache by address serves string literals; what
 * began at this point last time serves names built in a reused buffer. NULL if both miss.
 */
ALWAYS_INLINE struct node *guess_region(struct region_thread *thread, const char *kind,
                                        const char *name)
{
    struct node *node = *recent_entry(thread, name);
    if (LIKELY(node != NULL && node->parent == thread->current && is_region(node, kind, name)))
        return node;
    node = *thread->guess;
    return node != NULL && is_region(node, kind, name) ? node : NULL;
}

/* Returns the node to open, &ignored_region past a limit, or NULL for a NULL name. */
static __attribute__((noinline)) struct node *find_region(struct region_thread *thread,
                                                          const char *kind, const char *name)
{
    if (name == NULL) {
        char open[256];
        COMPLAIN(MISTAKE_NULL, "a region with a NULL name, begun %s, is ignored",
                 thread_describe(thread, open, sizeof open));
        return NULL;
    }
    if (thread->ignored_regions.count == 0) {
        if (thread->has_unmatched_end)
            end_if_misspelt(thread, name);
        struct node *node = thread_node(thread, thread->current, *kind ? kind : default_kind, name);
        if (node != NULL) {
            if (kind == default_kind)
                node->literal_kind = kind;
            return *recent_entry(thread, name) = node;
        }
    }
    ignored_add(&thread->ignored_regions, name);
    return &ignored_region;
}

ALWAYS_INLINE struct node *begin_region(const char *kind, const char *name, bool has_guard)
{
    struct region_thread *thread = thread_enter();
    if (UNLIKELY(thread == NULL))
        return NULL;
    struct node *node =
        LIKELY(thread->ignored_regions.count == 0) ? guess_region(thread, kind, name) : NULL;
    if (UNLIKELY(node == NULL))
        node = find_region(thread, kind, name);
    if (LIKELY(node != NULL && node != &ignored_region)) {
        if (has_guard)
            node->has_guard = true;
        *thread->guess = node;
        open_region(thread, node);
    }
    thread_leave(thread);
    return node;
}

void prof_begin(const char *name)
{
    begin_region(default_kind, name, false);
}

void prof_begin_kind(const char *kind, const char *name)
{
    begin_region(kind != NULL ? kind : default_kind, name, false);
}

prof_scope *prof_scope_begin(const char *kind, const char *name)
{
    return (prof_scope *)begin_region(kind != NULL ? kind : default_kind, name, true);
}

/*
 * Whether a region of this name has lately run directly inside the current one. An unmatched end of
 * that name is then one too many, and not misspelt.
 */
static bool has_ended_child(const struct region_thread *thread, const char *name)
{
    const struct node *child = thread->current->guess_inside;
    for (unsigned tries = 0; child != NULL && tries < 64; tries++, child = child->guess_after)
        if (node_is_named(child, name))
            return true;
    return false;
}

static void end_unmatched(struct region_thread *thread, const char *name)
{
    struct node *current = thread->current;
    /* It may have begun while annotations were ignored. */
    if (current->depth == 0 && LOAD(control.disable_count) > 0)
        return;
    char open[256];
    COMPLAIN(MISTAKE_REGION_END, "the end of \"%.200s\", %s, matches no begin and is ignored", name,
             thread_describe(thread, open, sizeof open));
    if (current->depth > 0 && !has_ended_child(thread, name)) {
        current->unmatched_end_visit = LOAD(current->timer.visits) + 1;
        thread->has_unmatched_end = true;
    }
}

/* For an end that is not plainly of the current region: ends the innermost one of that name. */
static __attribute__((noinline)) void end_by_search(struct region_thread *thread, const char *name)
{
    char open[256];
    if (name == NULL) {
        COMPLAIN(MISTAKE_NULL, "an end with a NULL name, %s, is ignored",
                 thread_describe(thread, open, sizeof open));
        return;
    }
    if (ignored_may_hold(&thread->ignored_regions, name)) {
        thread->ignored_regions.count--;
        return;
    }
    const struct node *node = thread->current;
    while (node->depth > 0 && !node_is_named(node, name))
        node = node->parent;
    if (node->depth == 0) {
        end_unmatched(thread, name);
        return;
    }
    if (node != thread->current)
        COMPLAIN(MISTAKE_REGION_END,
                 "\"%.200s\" ends while still %s; \"%.200s\" lacks its end, and is ended with it",
                 name, thread_describe(thread, open, sizeof open), thread->current->name);
    thread->ignored_regions.count = 0;
    close_through(thread, node);
}

void prof_end(const char *name)
{
    struct region_thread *thread = thread_enter();
    if (UNLIKELY(thread == NULL))
        return;
    const struct node *node = thread->current;
    if (LIKELY(node->depth > 0 && thread->ignored_regions.count == 0 &&
               is_same_text(name, node->literal_name, node->name)))
        close_region(thread);
    else
        end_by_search(thread, name);
    thread_leave(thread);
}

void prof_scope_end(prof_scope *scope)
{
    const struct node *node = (const struct node *)scope;
    struct region_thread *thread = node != NULL ? thread_enter() : NULL;
    if (UNLIKELY(thread == NULL))
        return;
    if (LIKELY(node == thread->current && thread->ignored_regions.count == 0))
        close_region(thread);
    else if (node == &ignored_region)
        thread->ignored_regions.count -= thread->ignored_regions.count > 0;
    else if (node == &ignored_attribute)
        thread->ignored_attributes.count -= thread->ignored_attributes.count > 0;
    else if (node_is_key(node))
        end_attribute(thread, node->name);
    else
        end_by_search(thread, node->name);
    thread_leave(thread);
}
