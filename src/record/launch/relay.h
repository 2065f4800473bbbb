/* Passes on the signals that were meant for the target but sent to the launcher. */
#pragma once

#include <signal.h>

/*
 * A signal to the process group (Ctrl-C, killpg) reaches the target by itself and must not be sent
 * again, but it looks just like one sent to us alone. So the signal monitor, an idle child in the
 * group, keeps all signals blocked: if one is pending there too, it went to the group.
 */
struct relay {
    pid_t signal_monitor;
    int socket;
};

/*
 * Forks the monitor. Call it with every signal blocked, and before any thread is started. If it
 * fails, `signal_monitor` is -1 and signals are passed on as if sent to us alone.
 */
struct relay relay_start(void);

/* Sends the signal to `target`, unless it has had it too, or it came from there or from us. */
void relay_pass_on(const struct relay *relay, pid_t target, const siginfo_t *info);

/* Stops this process with that signal, until it or `target` is continued. */
void relay_suspend(const struct relay *relay, pid_t target, int number);

/* Kills the monitor and waits for it. A second call does nothing. */
void relay_stop(struct relay *relay);
