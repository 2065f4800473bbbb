/* Finds the place in a profile's tree of each sampled stack of one recording. */
#pragma once

#include "report/profile/builder.h"

struct stack_import;

/* Borrows both arguments until stack_import_free(). */
struct stack_import *stack_import_new(struct builder *builder, const struct recording *recording);
void stack_import_free(struct stack_import *stack_import);
typedef struct stack_import StackImport; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackImport, stack_import_free)

/*
 * Places the builder's tallies from `first_tally` on, and its samples from `first_sample` on. On
 * entry a tally's `node` holds the file's stack, and a sample's the index of its tally; both become
 * nodes. Returns false if that takes far more frames than a file of this size should hold.
 */
bool stack_import_run(struct stack_import *stack_import, uint32_t first_tally,
                      uint32_t first_sample);
