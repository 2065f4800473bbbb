#pragma once

/* A number from /proc/sys, such as "kernel/perf_event_paranoid"; `otherwise` if there is none. */
long kernel_setting(const char *name, long otherwise);
