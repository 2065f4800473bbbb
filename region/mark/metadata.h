/*
 * The keys and values that the program sets with prof_metadata_set_*(), for a channel's recording.
 */
#pragma once

#include "base/bytes.h"

/* Appends a CHUNK_METADATA row for each key. Takes the control's lock. */
void metadata_put_rows(struct buffer *column);
