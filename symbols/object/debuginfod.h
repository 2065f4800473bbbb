/* Debug files from the servers in DEBUGINFOD_URLS. */
#pragma once

#include "elf/file.h"

/*
 * Returns the path of the downloaded or cached file, to be freed with g_free(); or NULL.
 * Unless the user asked for a search (`requested`), servers are used only if the user chose them:
 * some distributions set the variable for everyone, and a run must not wait on their network.
 */
char *debuginfod_fetch(struct build_id id, bool requested);

/* Whether `urls` has a server that no file in `defaults`, the system's directory, lists. */
bool debuginfod_user_chose(const char *urls, const char *defaults);
