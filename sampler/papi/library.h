/* Starting PAPI, for the plugin and for the launcher. */
#pragma once

/* The component that counts a thread's events, and the only one that we use. */
#define PAPI_CPU_COMPONENT "perf_event"

/* As PAPI_library_init(), but no other component is started. */
int papi_start_library(void);
