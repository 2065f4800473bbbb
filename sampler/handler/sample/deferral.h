/*
 * Spares brief threads and processes the arming of counters that would never interrupt them.
 *
 * Threads are of one kind if they start in the same place: a program's main thread, its forked
 * children, or one start routine. Once those of a kind have kept ending within their first period,
 * the next gets only a CPU timer. If it ends as soon, its time is its tail, as it would have been.
 * If the timer fires, it is armed, and the next ones of its kind are again armed from their start.
 *
 * Only clocks and cycles are deferred, since the CPU time tells what they would have counted.
 * `thread` is the calling thread's, and has a ring. Every signal is blocked.
 */
#pragma once

#include "sampler/handler/sources/source.h"

/* Before any arming. `kind` is any number that the threads of a kind have in common. */
void deferral_set_kind(struct sampled_thread *thread, uint64_t kind);

/* True if the thread's counters are to stay unarmed for now. */
bool deferral_begin(struct sampled_thread *thread);

/* For a signal while thread->arming_timer runs: arms the counters if it is that timer's. */
void deferral_end(struct sampled_thread *thread, const struct interrupt *interrupt);

/* As the thread ends or execs, at `cpu_ns` on its clock: notes whether it was brief. */
void deferral_judge(struct sampled_thread *thread, uint64_t cpu_ns);
