/* Passes on the signals that were meant for the target but sent to the launcher. */
#pragma once

#include <signal.h>

/*
 * A signal to the process group (Ctrl-C, killpg) reaches the target by itself, and nothing in it
 * tells it from one sent to us alone. So an idle child in the group serves as a witness.
 */
struct relay {
    pid_t witness;
    int socket;
};

/* With every signal blocked, and before any thread is started. */
struct relay relay_start(void);

/* Sends the signal to `target`, unless it has had it too, or it came from there or from us. */
void relay_pass_on(const struct relay *relay, pid_t target, const siginfo_t *info);

/* Stops this process with that signal, until it or `target` is continued. */
void relay_suspend(const struct relay *relay, pid_t target, int number);

void relay_stop(struct relay *relay);
