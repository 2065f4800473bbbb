/* Whether recording is on: --delay, --duration, and pause and resume from outside. */
#pragma once

#include <glib.h>
#include <signal.h>

#include "sampler/handler/protocol.h"

struct pause_state {
    struct published_state *published;
    /* When --delay and --duration end. UINT64_MAX once past, or for never. */
    uint64_t opens_at_ns, closes_at_ns;
    _Atomic uint64_t paused_since_ns; /* 0 while recording. */
    _Atomic uint64_t paused_ns;       /* The sum of the pauses before that. */
};

/*
 * Recording starts after `delay_ns` and lasts for `duration_ns`, or without limit if that is 0.
 * Borrows `published`, whose `paused` flag it keeps. All times are on CLOCK_MONOTONIC.
 */
void pause_init(struct pause_state *pause_state, struct published_state *published, uint64_t now_ns,
                uint64_t delay_ns, uint64_t duration_ns);

/* Starts or stops recording if that is due. Returns the time of the next change, or UINT64_MAX. */
uint64_t pause_advance(struct pause_state *pause_state, uint64_t now_ns);

/* If the signal is a request from pause_request(), obeys it, answers it and returns true. */
bool pause_handle_request(struct pause_state *pause_state, const siginfo_t *info, uint64_t now_ns);

/* For how long recording has been off. May be called from any thread. */
uint64_t pause_total_ns(const struct pause_state *pause_state, uint64_t now_ns);

/*
 * Asks the launcher `pid` to pause or resume, and waits a few seconds for its answer. It uses
 * SIGURG, which other processes ignore by default, and leaves that blocked in the caller.
 */
bool pause_request(pid_t pid, bool paused, GError **error);
