/* Our signal is really always handled by us. These give the program its own. Signal-safe. */
#pragma once

#include "sampler/handler/signals/masks.h"

/* Installs our handler, with those flags of process.program_action that the kernel acts on. */
void install_handler(void);

static inline bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Does with the signal what the kernel would have done without us. */
void deliver_foreign_signal(siginfo_t *info, ucontext_t *context);

/*
 * The kernel keeps one pending instance of a signal, so a sample would swallow one that another
 * thread sends at that moment. The sender sets this in the receiver, and sends one of ours.
 */
extern THREAD_LOCAL _Atomic bool has_deferred_signal;

/* Settles that debt, if there is one, by rewriting `info` as the program's signal. */
bool take_deferred_signal(siginfo_t *info);

/* After one of our own signals: delivers one of the program's that it may have swallowed. */
void deliver_coalesced_signal(siginfo_t *info, ucontext_t *context);

/*
 * While our signal is really blocked for the program's sake, the thread's counters rest: their
 * interrupts would pile up, or be read from a signalfd. Every signal must be blocked.
 */
void suspend_counters(void);
void resume_counters(void);
