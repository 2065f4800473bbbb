/* Whether recording is on: --delay, --duration, and pause and resume from outside. */
#pragma once

#include <glib.h>
#include <signal.h>

#include "sampler/handler/protocol.h"

struct gate {
    struct control *control;
    uint64_t opens_at_ns, closes_at_ns; /* UINT64_MAX once past, or for never. */
    _Atomic uint64_t paused_since_ns;   /* 0 while recording. */
    _Atomic uint64_t paused_ns;
};

/* A `duration_ns` of 0 is no limit. */
void gate_init(struct gate *gate, struct control *control, uint64_t now_ns, uint64_t delay_ns,
               uint64_t duration_ns);

/* Does what is due, and returns when to call again. */
uint64_t gate_advance(struct gate *gate, uint64_t now_ns);

/* If the signal is a request from gate_ask(), obeys and answers it. */
bool gate_obey(struct gate *gate, const siginfo_t *info, uint64_t now_ns);

/* For how long recording has been off. May be called from any thread. */
uint64_t gate_paused_ns(const struct gate *gate, uint64_t now_ns);

/* Asks the launcher `pid` to pause or resume, and waits for its answer. Harmless to any other. */
bool gate_ask(pid_t pid, bool paused, GError **error);
