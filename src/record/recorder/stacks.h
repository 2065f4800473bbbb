/* Walks stacks in the launcher, and interns them into the recording. */
#pragma once

#include "src/record/recorder/modules.h"
#include "unwind/learn/learn.h"

struct stacks;

/* A thread's last stack, so that the part in common with the next needs no look-ups. */
struct stack_history {
    uint32_t pid;
    uint32_t readable_pid; /* The same, once it is known to be a descendant of ours; else 0. */
    GArray *previous;
    bool is_in_sampler; /* The last stack's leaf was our own code. */
    uint32_t previous_root;
};

/*
 * Starts an empty history for a thread of process `pid`. stack_history_clear() frees its contents.
 */
void stack_history_init(struct stack_history *history, uint32_t pid);
void stack_history_clear(struct stack_history *history);

/* Borrows all three until stacks_free(), and becomes the one writer of `table`. */
struct stacks *stacks_new(struct unwind_table *table, struct modules *modules,
                          struct writer *writer);

/* It belongs to `stacks`. */
struct learner *stacks_learner(const struct stacks *stacks);

/*
 * Prepares a walk over `copy`, which holds the `size` bytes that were at `address` in a process
 * with the address space `space` and a thread `tid` (0 if unknown). The walk borrows both, and the
 * caller sets its registers. Its frames last until the next walk begins.
 */
struct unwind_walk stacks_begin_walk(struct stacks *stacks, GArray *space, uint32_t tid,
                                     const void *copy, uint64_t address, size_t size);

/*
 * Adds the walk's frames to the recording, and returns the node of the innermost. Unless `end` is
 * UNWIND_WHOLE, the stack starts with a marker that says it was cut short.
 */
uint32_t stacks_intern(struct stacks *stacks, struct stack_history *history,
                       const struct unwind_walk *walk, enum unwind_end end);

/*
 * The same for a ring's record of `size` bytes, whose walk it finishes if the handler could not.
 * Sets *node, or returns false if the record is corrupt. On entry *node is the opener's stack, for
 * a record that goes on from one.
 */
bool stacks_intern_sample(struct stacks *stacks, struct stack_history *history, GArray *space,
                          const struct sample_record *sample, size_t size, uint32_t *node);

/* The node of a marker: called from the function at `caller`, or outermost if that is 0. */
uint32_t stacks_intern_marker(struct stacks *stacks, unwind_frame caller, enum marker marker);

/* Does a slice of the learning that is queued. True if there is more. */
bool stacks_keep_learning(struct stacks *stacks);

void stacks_free(struct stacks *stacks);
