/* The life of the PAPI plugin in this process. Not signal-safe. */
#pragma once

#include "sampler/handler/sources/papi_plugin.h"
#include "sampler/handler/sources/source.h"

/*
 * Sets process.papi to the plugin beside `library_path`, if it is needed and loads. That takes
 * longer than most of the programs that a script starts. So unless the user asked for the source,
 * only the process that the launcher started needs it: the others open the same events themselves.
 */
void papi_load(const char *library_path, bool is_first_process);

/* Before arm_counters(): arms all or none of the counters whose source is PAPI. */
void papi_arm(struct sampled_thread *thread, bool is_single_threaded);

/* Frees what PAPI keeps for the calling thread, if anything, once its counters are disarmed. */
void papi_release_thread(struct sampled_thread *thread);

/* Around a fork, so that no thread is inside PAPI or its allocator as the child is made. */
void papi_lock(void);
void papi_unlock(void);
