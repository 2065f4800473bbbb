/* This process's end of the shared memory. */
#pragma once

#include "sampler/handler/state.h"
#include "sampler/setup/environment.h"

/* Sets process.shared and process.config. False if the launcher has gone. */
bool session_attach(const struct session_token *token);

/* Returns a ring that the calling thread owns until it dies, or NULL (and counts that). */
struct ring *session_claim_ring(const struct thread_identity *identity);

/* Attaches the rings of a few hundred threads, while the process still may. */
void session_attach_ahead(void);

/* Asks the launcher to sample the process from outside. Signal-safe. */
void session_report_unpreloadable(pid_t pid);

/* The region library's shared memory, or NULL. */
void *session_region_area(size_t *size);
