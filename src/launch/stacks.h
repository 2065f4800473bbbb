/* Finishes the walks that the handler could not, and interns stacks into the recording. */
#pragma once

#include "report/recording/writer.h"
#include "sampler/protocol.h"

struct stacks;

/* What is kept between the samples of one thread. */
struct stack_history {
    uint32_t pid;
    GArray *mappings; /* struct unwind_mapping: its process's modules. */
    GArray *previous; /* The last stack, so that the part in common needs no look-ups. */
    uint32_t previous_root;
};

void stack_history_init(struct stack_history *history, uint32_t pid);
void stack_history_clear(struct stack_history *history);

struct stacks *stacks_new(struct control *control, struct writer *writer);

/* Finds the node of a sample record's stack. False if the record makes no sense. */
bool stacks_intern_sample(struct stacks *stacks, struct stack_history *history,
                          const struct sample_record *sample, size_t size, uint32_t *node);

/* The node of a remainder; under the function at `caller`, unless that is 0. */
uint32_t stacks_intern_marker(struct stacks *stacks, uint32_t pid, unwind_frame caller,
                              enum marker marker);

/*
 * Does a slice of the learning that is queued. True if that, or a walk since the last call, shows
 * that the target is still meeting new code.
 */
bool stacks_keep_learning(struct stacks *stacks);

void stacks_free(struct stacks *stacks);
