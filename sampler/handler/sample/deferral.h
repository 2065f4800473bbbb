/*
 * Spares brief threads and processes the arming of counters that would never interrupt them.
 *
 * Threads are of one kind if they start in the same place: a program's main thread, its forked
 * children, or one start routine. Once those of a kind have kept ending within their first period,
 * the next gets only a CPU timer. If it ends as soon, its time is its tail, as it would have been.
 * If it does not, it is armed at the next tick that meets it, and has no stacks until then. So each
 * such wrong guess makes the streak that its kind needs four times as long.
 *
 * Only clocks and cycles are deferred, since the CPU time tells what they would have counted.
 * `thread` is the calling thread's, and has a ring. Every signal is blocked, but for
 * deferral_check().
 */
#pragma once

#include "sampler/handler/sources/source.h"

/* Before any arming. `kind` is any number that the threads of a kind have in common. */
void deferral_set_kind(struct sampled_thread *thread, uint64_t kind);

/* True if the thread's counters are to stay unarmed for now. */
bool deferral_begin(struct sampled_thread *thread);

/* Arms the thread's counters now, if that was deferred. */
void deferral_end(struct sampled_thread *thread);

/* As a deferred thread wakes, since one that keeps step with the tick may never meet it. */
void deferral_check(struct sampled_thread *thread);

/* As the thread ends or execs, at `cpu_ns` on its clock: notes whether it was brief. */
void deferral_judge(struct sampled_thread *thread, uint64_t cpu_ns);
