/* Waiting on a process that is not our child. */
#pragma once

#include "format/recording.h"
#include "src/record/session/pause.h"

/* The command line of `pid`, to g_strfreev(). Fails if that is no process, or is only a thread. */
char **attached_command(uint32_t pid, GError **error);

/*
 * Returns when the process has ended, `until_ns` has come or a signal asks us to stop, with the CPU
 * time that it used meanwhile. Every signal must be blocked in every thread.
 */
struct recording_totals attached_wait(uint32_t pid, struct pause_state *pause_state,
                                      uint64_t until_ns);
