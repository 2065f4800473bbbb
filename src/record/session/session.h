/* The launcher's end of the shared memory. */
#pragma once

#include <glib.h>

#include "sampler/handler/protocol.h"
#include "sampler/setup/environment.h"

typedef struct session {
    struct published_state *published;
    struct shared_state *shared;
    struct session_token token; /* What a target needs to find the memory. */
    struct ring *banks[BANK_COUNT];
    uint32_t ring_count; /* Less than MAX_RINGS where memory is limited. */
    bool is_open;
    void *region_area; /* REGION_AREA_SIZE bytes, or NULL. */
} session;

/*
 * Creates the shared memory, with a copy of `config`. Targets sample for as long as the calling
 * thread lives and has not closed the session.
 */
struct session *session_new(const struct sampler_config *config, GError **error);

/* `index` is below session->ring_count. */
struct ring *session_ring(const struct session *session, uint32_t index);

/* Tells whatever still runs to stop sampling. Call it from the thread that made the session. */
void session_close(struct session *session);

/* Closes the session too, if it is still open. */
void session_free(struct session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(session, session_free)
