/* Walks stacks in the launcher, and interns them into the recording. */
#pragma once

#include "src/record/recorder/modules.h"
#include "unwind/learn/learn.h"

struct stacks;

/* A thread's last stack, so that the part in common with the next needs no look-ups. */
struct stack_history {
    uint32_t pid;
    GArray *previous;
    uint32_t previous_root;
};

void stack_history_init(struct stack_history *history, uint32_t pid);
void stack_history_clear(struct stack_history *history);

struct stacks *stacks_new(struct unwind_table *table, struct modules *modules,
                          struct writer *writer);

struct learner *stacks_learner(const struct stacks *stacks);

/*
 * A walk of a process with this space, over `size` bytes that were at `address` there. The caller
 * sets its registers. Its frames last until the next walk begins.
 */
struct unwind_walk stacks_begin_walk(struct stacks *stacks, GArray *space, const void *copy,
                                     uint64_t address, size_t size);

/* Returns the node of the walk's innermost frame. */
uint32_t stacks_intern(struct stacks *stacks, struct stack_history *history,
                       const struct unwind_walk *walk, enum unwind_end end);

/* The same for a ring's sample, whose walk it may have to finish. False if that makes no sense. */
bool stacks_intern_sample(struct stacks *stacks, struct stack_history *history, GArray *space,
                          const struct sample_record *sample, size_t size, uint32_t *node);

/* The node of a remainder; under the function at `caller`, unless that is 0. */
uint32_t stacks_intern_marker(struct stacks *stacks, unwind_frame caller, enum marker marker);

/*
 * Does a slice of the learning that is queued. True if that, or a ring's sample since the last
 * call, shows that the target is still meeting new code.
 */
bool stacks_keep_learning(struct stacks *stacks);

void stacks_free(struct stacks *stacks);
