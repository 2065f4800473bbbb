/* This process's end of the shared memory. */
#pragma once

#include "sampler/handler/state.h"
#include "sampler/setup/environment.h"

/*
 * Attaches the memory that `token` names, and sets process.published, process.shared and
 * process.config. False if the launcher has gone, or this user may not attach it.
 */
bool session_attach(const struct session_token *token);

/* Whether a new program could attach it: not as another user, or in another IPC namespace. */
bool session_is_within_reach(int segment);

/*
 * Returns a ring that the calling thread owns until it dies or execs, with a copy of `identity` and
 * a new thread number, and sets *ring_index. NULL if there is none, which the launcher is told.
 */
struct ring *session_claim_ring(const struct thread_identity *identity, uint32_t *ring_index);

/* Attaches the regions and the rings of a few hundred threads, while the process still may. */
void session_attach_ahead(void);

/* Whether one of the session's segments starts at `address`. */
bool session_is_attached_at(const void *address);

/*
 * Asks the launcher to sample the process `pid` from outside, once it runs a program that cannot
 * take the sampler or, with `is_sandboxed`, at once. The request is dropped if too many are
 * waiting. Signal-safe.
 */
void session_report_unpreloadable(pid_t pid, bool is_sandboxed);

/* Takes that request back, after an exec has failed. */
void session_withdraw_unpreloadable(pid_t pid);

/* The region library's shared memory, which stays attached for good, or NULL. Sets *size. */
void *session_region_area(size_t *size);
