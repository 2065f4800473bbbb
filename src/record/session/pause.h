/* Whether recording is on: --delay, --duration, and pause and resume from outside. */
#pragma once

#include <glib.h>
#include <signal.h>

#include "sampler/handler/protocol.h"

struct pause_state {
    struct shared_state *shared;
    uint64_t opens_at_ns, closes_at_ns; /* UINT64_MAX once past, or for never. */
    _Atomic uint64_t paused_since_ns;   /* 0 while recording. */
    _Atomic uint64_t paused_ns;
};

/* A `duration_ns` of 0 is no limit. */
void pause_init(struct pause_state *pause_state, struct shared_state *shared, uint64_t now_ns,
                uint64_t delay_ns, uint64_t duration_ns);

/* Does what is due, and returns when to call again. */
uint64_t pause_advance(struct pause_state *pause_state, uint64_t now_ns);

/* If the signal is a request from pause_request(), obeys and answers it. */
bool pause_handle_request(struct pause_state *pause_state, const siginfo_t *info, uint64_t now_ns);

/* For how long recording has been off. May be called from any thread. */
uint64_t pause_total_ns(const struct pause_state *pause_state, uint64_t now_ns);

/* Asks the launcher `pid` to pause or resume, and waits for its answer. Harmless to any other. */
bool pause_request(pid_t pid, bool paused, GError **error);
