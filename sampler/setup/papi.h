/* The life of the PAPI plugin in this process. Not signal-safe. */
#pragma once

#include "sampler/handler/sources/papi_plugin.h"
#include "sampler/handler/sources/source.h"

/* Sets process.papi to the plugin beside `library_path`, if any event needs it and it loads. */
void papi_load(const char *library_path);

/* As arm_counters(), for all or none of the counters for which `wanted` has a bit. */
bool papi_arm(struct sampled_thread *thread, uint32_t wanted, bool is_single_threaded);

/* Frees what PAPI keeps for the calling thread, if anything, once its counters are disarmed. */
void papi_release_thread(struct sampled_thread *thread);

/* Around a fork, so that no thread is inside PAPI or its allocator as the child is made. */
void papi_lock(void);
void papi_unlock(void);
