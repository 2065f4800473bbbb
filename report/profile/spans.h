/* When each thread ran, and how the clocks of a job's ranks relate. For this folder only. */
#pragma once

#include "report/profile/builder.h"

struct span_reader;

/* For the samples of `recording`. It borrows both until span_reader_free(). */
struct span_reader *span_reader_new(struct builder *builder, const struct recording *recording);
void span_reader_free(struct span_reader *reader);
typedef struct span_reader SpanReader; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpanReader, span_reader_free)

/* Widens the span of the builder's thread with that index, in a run of that length. Its samples
 * must come in order. */
void span_reader_add(struct span_reader *reader, uint32_t thread,
                     const struct recording_sample *sample, uint64_t elapsed_ns);

/* Sets each run's `offset_ns`. */
void spans_align_runs(struct profile *profile);
