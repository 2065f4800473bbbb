/* Records a command as a user would, for the benchmarks that check recordings. */
#pragma once

#include "report/profile/profile.h"
#include "sampler/handler/protocol.h"

/*
 * Runs `prof-sample record` through `source`, and loads the result with its lines. `arguments` are
 * further options and the command, and end with NULL. The recording lies in `folder` meanwhile.
 * Unless `output` is NULL, it gets the command's stdout, to g_free().
 */
struct profile *recorded_run(const char *folder, enum source_id source,
                             const char *const *arguments, char **output, GError **error);
