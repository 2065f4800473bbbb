/* The life of the PAPI plugin in this process. Not signal-safe. */
#pragma once

#include "sampler/handler/sources/papi_plugin.h"
#include "sampler/handler/sources/source.h"

/* Loads the plugin from beside `library_path`, if any event needs it. */
void papi_load(const char *library_path);

/* Arms, all or none, the thread's counters for which `wanted` has a bit. Otherwise as arm_meters().
 */
bool papi_arm(struct thread *thread, uint32_t wanted, bool alone);

/* Once the thread's meters are disarmed. */
void papi_forget_thread(struct thread *thread);

/* Around a fork, so that the child finds PAPI and its allocator at rest. */
void papi_hold(void);
void papi_release(void);
