/* Our signal is really always handled by us. These give the program its own. Signal-safe. */
#pragma once

#include "sampler/handler/signals/masks.h"

/* Installs our handler, with those flags of process.program_action that the kernel acts on. */
void install_handler(void);

/*
 * For our signal when it is none of our interrupts: does what the kernel would have done without
 * us. `info` and `context` are the handler's.
 */
void deliver_foreign_signal(siginfo_t *info, ucontext_t *context);

/*
 * The kernel keeps one pending instance of a signal, so a pending sample would absorb one that
 * another thread sends at that moment. So the sender sets this in the receiver, and sends one of
 * ours; whichever of ours arrives first then delivers the program's.
 */
extern THREAD_LOCAL _Atomic bool has_deferred_signal;

/* If that flag is set, clears it, rewrites `info` as the program's signal and returns true. */
bool take_deferred_signal(siginfo_t *info);

/* After one of our own signals: delivers one of the program's that may have been merged into it. */
void deliver_coalesced_signal(siginfo_t *info, ucontext_t *context);

/*
 * While our signal is really blocked for the program's sake, the calling thread's counters are
 * suspended: their interrupts would pile up, or be read from a signalfd. Every signal must be
 * blocked.
 */
void suspend_counters(void);
void resume_counters(void);
