/* Waits for the target's process tree, standing in for the target towards shell and terminal. */
#pragma once

#include "src/record/launch/relay.h"
#include "src/record/session/pause.h"

struct supervision {
    pid_t target;
    struct relay *relay;
    struct pause_state *pause_state;
    const _Atomic uint64_t *last_activity_ns; /* When any of its threads was last seen to run. */
    bool wait_for_all; /* Even for processes that outlive the target and are idle. */
    bool quiet;

    /* Results. The times are those of the processes that have ended. */
    int wait_status;
    uint64_t user_ns, system_ns;
};

/*
 * Returns once the target has ended, and whatever it left running has ended too, or has been idle
 * for a second, or a signal has asked us to stop. Every signal must be blocked in every thread.
 */
void supervise(struct supervision *supervision);
