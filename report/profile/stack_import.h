/* Finds the place in a profile's tree of each sampled stack of one recording. */
#pragma once

#include "report/profile/builder.h"

struct stack_import;

struct stack_import *stack_import_new(struct builder *builder, const struct recording *recording);
void stack_import_free(struct stack_import *stack_import);
typedef struct stack_import StackImport; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackImport, stack_import_free)

/*
 * For the builder's tallies and samples from these on. A tally's `node` must hold the file's stack
 * and a sample's its tally; both become nodes. False if the tree is out of all proportion.
 */
bool stack_import_run(struct stack_import *stack_import, uint32_t first_tally,
                      uint32_t first_sample);
