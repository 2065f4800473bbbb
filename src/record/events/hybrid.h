/*
 * Decides on which types of core an event counts, and fills in its encoding's core_types. Where the
 * cores are alike, these change nothing and succeed.
 */
#pragma once

#include <glib.h>

#include "sampler/handler/encoding.h"

/* Puts a generic hardware, cache or raw event on every type of core, unless it already has one. */
bool hybrid_spread(const char *name, struct event_encoding *encoding, GError **error);

/* Keeps the event on the PMU with that perf type, if that is a core's. */
void hybrid_keep_on(uint32_t type, struct event_encoding *encoding);

/* For libpfm4's event `name`, whose code suits one type of core. Fails unless it names which. */
bool hybrid_place_native(const char *name, struct event_encoding *encoding, GError **error);

/* On a hybrid CPU: fails, saying that `name` would cover only some cores, and what to use. */
bool hybrid_refuse(const char *name, GError **error);
