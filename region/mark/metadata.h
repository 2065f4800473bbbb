#pragma once

#include "base/bytes.h"

/* Puts a CHUNK_METADATA row for each key that the program has set. */
void metadata_put_rows(struct buffer *column);
