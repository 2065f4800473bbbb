/* Finds workers that had to share processors. */
#pragma once

#include "report/parallel/workers.h"

/* Appends a sentence to the array `notes` for each kind of such sharing. */
void cores_add_notes(const struct profile *profile, const struct workers *workers, json_t *notes);

/* How many of the workers could run at once, as far as their allowed processors are known. */
uint32_t cores_count_usable(const struct profile *profile, const struct workers *workers);
